import { bindService } from "../../person/bindings.js";
import { addLink, endLink } from "../../person/links.js";
import { updateProfile } from "../../person/profile.js";
import { registerPerson } from "../../person/register.js";
import { changeBond, changeStatus, moveRealm } from "../../person/standing.js";
import { erasePerson } from "../../privacy/erase.js";
import type { Resolvers } from "../generated.js";
import { payload, withPerson } from "./payload.js";

export const changes: Resolvers = {
  Mutation: {
    registerPerson: payload(registerPerson, withPerson),
    updateProfile: payload(updateProfile, withPerson),
    addLink: payload(addLink, withPerson),
    endLink: payload(endLink, withPerson),
    changeBond: payload(changeBond, withPerson),
    moveRealm: payload(moveRealm, withPerson),
    changeStatus: payload(changeStatus, withPerson),
    bindService: payload(bindService, withPerson),
    erasePerson: payload(erasePerson, withPerson),
  },
};

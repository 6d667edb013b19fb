// After this, the process can import the packages of tools/ by their names.
import { register } from "node:module";

register("./resolve.js", import.meta.url);

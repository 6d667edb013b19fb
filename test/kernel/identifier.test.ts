import fc from "fast-check";
import { expect, it } from "vitest";
import { normalHandle } from "../../src/kernel/identifier.js";

const normal = (channel, id) => normalHandle(channel, id, "JP")?.externalId ?? null;

it.each([
  ["email", " Ｈａｎａ.Sato+x＠EXAMPLE.jp ", "hana.sato+x@example.jp"],
  ["email:shop", "a@例え.jp", "a@xn--r8jz45g.jp"],
  ["email", "no address", null],
  ["phone", "０９０-1234-5678", "+819012345678"],
  ["phone", "03-1234-5678 ext. 12", null],
  ["whatsapp", "819012345678:3@s.whatsapp.net", "819012345678"],
  ["whatsapp", "12345678901234@lid", "12345678901234@lid"],
  ["email", "\u200bSMTP:Kim@example.com;", "kim@example.com"],
  ["email", "Kim Berger <mailto:kim@example.com>", "kim@example.com"],
  ["email", "k\u200bim@example.com", null],
  ["email", "boss@example.com <kim@example.com>", null],
  ["phone", "14155550020", null],
  ["phone", "9055500022", "+819055500022"],
  ["phone", "819055500022", "+819055500022"],
  ["phone", "\u202a+81 90-5550-0034\u202c", "+819055500034"],
  ["phone", "+33\u202f6\u202f55\u202f50\u202f00\u202f36", "+33655500036"],
  ["phone", "(+81) 90 5550 0033", "+819055500033"],
  ["whatsapp", "201500000000001:12@lid", "201500000000001@lid"],
  ["whatsapp", "whatsapp:+14155550121", "14155550121"],
  ["whatsapp", "090-5550-0022", "819055500022"],
  ["whatsapp", "+81 (0)90\u00a05550\u00a00026", "819055500026"],
  ["whatsapp", "(0)90-5550-0022", "819055500022"],
  ["whatsapp", "+81 090-5550-0022", "819055500022"],
  ["whatsapp", "0049 151 55500022", "4915155500022"],
  ["phone", "0049 151 55500022", "+4915155500022"],
  ["whatsapp", "+55 31 98555-0029", "5531985550029"],
  ["whatsapp", "553185550029@s.whatsapp.net", "5531985550029"],
  ["whatsapp", "553135550029", "553135550029"],
  ["whatsapp", "+54 11 5550 0031", "5491155500031"],
  ["whatsapp", "5215555500031", "525555500031"],
  ["whatsapp", "JP.1234567890", "JP.1234567890"],
  ["discord", "0175928847299117063", "0175928847299117063"],
  ["LINE:shop-a", "Uabc", "Uabc"],
])("reads %s %j as %j", (channel, id, expected) => expect(normal(channel, id)).toBe(expected));

it.each(["", " ", "null", "Undefined", "[object Object]", "0000", "なし", "a\0b", "a\nb", "\ud800"])(
  "takes %j for junk",
  (id) => {
    expect(normal("line", id)).toBeNull();
  },
);

it("leaves a normal form as it is", () => {
  const ids = fc.oneof(fc.string({ unit: "binary" }), fc.emailAddress(), fc.stringMatching(/^\+?[0-9 -]{8,14}$/));
  fc.assert(
    fc.property(fc.constantFrom("email", "phone", "whatsapp", "line"), ids, (channel, id) => {
      const once = normal(channel, id);
      if (once !== null) expect(normal(channel, once)).toBe(once);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

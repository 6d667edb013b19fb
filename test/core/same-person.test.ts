import { expect, test } from "vitest";
import { haveSameName, namesConflict } from "../../src/core/rules/name-conflict.js";
import { isMassChange } from "../../src/kernel/brake.js";

/** Takes "name|reading". */
function named(text, ofSource = false) {
  const [displayName, nameReading = null] = text.split("|");
  return { names: [{ displayName: displayName || null, nameReading }], ofSource };
}
const conflict = (a, b, ofSource) => {
  const answers = [
    namesConflict(named(a, ofSource), named(b, ofSource)),
    namesConflict(named(b, ofSource), named(a, ofSource)),
  ];
  expect(answers[0]).toBe(answers[1]);
  return answers[0];
};

test.each([
  ["佐藤 一郎", "佐藤 花子"],
  ["Ichiro Sato", "Hanako Sato"],
  ["Sato, Ichiro", "Hanako Sato"],
  ["SATO Ichiro", "SATO Hanako"],
  ["佐藤 一郎|さとう いちろう", "Hanako Sato"],
  ["John Smith Jr.", "John Smith Sr."],
  ["김 서연", "김 민준"],
  ["Иван Петров", "Анна Петрова"],
])("%s and %s conflict", (a, b) => expect(conflict(a, b)).toBe(true));

test.each([
  ["森 葵", "加藤 葵"],
  ["髙橋　一郎", "高橋 一郎"],
  ["Aoi Mori", "Aoi Kato"],
  ["Mori Aoi", "Aoi Mori"],
  ["José García", "JOSE GARCIA"],
  ["John Smith", "John Paul Smith"],
  ["J. Smith", "John Smith"],
  ["佐藤 一郎|さとう いちろう", "Ichiro Sato"],
  ["佐藤 一郎", "Hanako Sato"],
  ["佐藤 一郎", ""],
  ["はなちゃん", "佐藤 一郎|さとう いちろう"],
  ["佐藤一郎", "佐藤花子"],
])("%s and %s do not", (a, b) => expect(conflict(a, b)).toBe(false));

test.each([
  ["佐藤一郎", "佐藤花子", true],
  ["佐藤一郎", "佐藤 花子", true],
  ["佐藤花子", "佐藤陽子", true],
  ["佐藤一郎", "佐藤 一郎", false],
  ["森葵", "加藤葵", false],
  ["森葵", "加藤 葵", false],
])("in a source, %s and %s: %s", (a, b, expected) => expect(conflict(a, b, true)).toBe(expected));

test("the same name is a whole one, in either order and however it is spaced", () => {
  const same = (a, b) => haveSameName(named(a), named(b));
  expect([same("森 葵", "森葵"), same("Aoi Mori", "MORI, Aoi")]).toEqual([true, true]);
  expect([same("森 葵", "加藤 葵"), same("", "")]).toEqual([false, false]);
});

test("the brake holds more than 10 who are over a fifth, and more than 3 who are over a third", () => {
  expect([isMassChange(5, 11), isMassChange(4, 4), isMassChange(11, 54)]).toEqual([true, true, true]);
  expect([isMassChange(3, 3), isMassChange(4, 12), isMassChange(10, 40), isMassChange(11, 55)]).toEqual([
    false,
    false,
    false,
    false,
  ]);
});

/** Whether a change to `count` of `size` people is more likely a mistake than meant. */
export function isMassChange(count: number, size: number): boolean {
  return (count > 10 && count > size / 5) || (count > 3 && count > size / 3);
}

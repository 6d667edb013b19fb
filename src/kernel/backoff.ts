/** The pause after this many failures in a row. It doubles each time, and varies so that those who failed together come back apart. */
export function backoffMs(failures: number, longestMs: number): number {
  return Math.min(1000 * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 4);
}

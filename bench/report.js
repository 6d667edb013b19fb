// The results as Markdown tables and as a chart.
import { availableParallelism, cpus, totalmem } from "node:os";
import { query } from "./seed.js";

/** Whole from 100 up, and three digits below. */
export const figure = (value) =>
  value.toLocaleString("en-US", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

const table = (rows) => rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");

export async function conditions(serverUrl, { persons, rounds, seconds }) {
  const [{ version, buffers, fsync }] = await query(
    serverUrl,
    `select split_part(current_setting('server_version'), ' ', 1) as version,
       current_setting('shared_buffers') as buffers, current_setting('fsync') as fsync`,
  );
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const software = `Node ${process.versions.node}, PostgreSQL ${version} (shared_buffers ${buffers}, fsync ${fsync})`;
  return `${figure(persons)} persons, ${rounds} rounds of ${seconds} s. ${machine}.\n${software}.`;
}

export function goalTable(parts) {
  const verdict = (met) => (met === undefined ? "" : met ? "met" : "**missed**");
  const rows = parts
    .flatMap((part) => part.goals)
    .map((goal) => [goal.label, goal.result, goal.target, verdict(goal.met)]);
  return rows.length === 0 ? "" : table([["Measure", "Result", "Target", ""], ["---", "--:", "---", "---"], ...rows]);
}

export function rateTable(parts) {
  const rows = parts.flatMap((part) =>
    part.rows.map(({ label, rate, rates, p50, p99, cpuMs }, index) => [
      index === 0 ? part.title : "",
      label,
      figure(rate),
      `${figure(Math.min(...rates))}–${figure(Math.max(...rates))}`,
      ...[p50, p99, cpuMs].map(figure),
    ]),
  );
  const head = ["", "", "Requests/s", "Range", "p50 ms", "p99 ms", "Server CPU ms"];
  return rows.length === 0 ? "" : table([head, head.map((title) => (title ? "--:" : "---")), ...rows]);
}

/** A panel of bars for each part, each on its own scale. A whisker spans the slowest and the fastest round. */
export function chart(parts) {
  const [width, left, barSpan, step] = [720, 190, 450, 28];
  const shapes = [];
  let y = 0;
  for (const { title, rows } of parts) {
    y += 32;
    shapes.push(`<text x="16" y="${y}" font-weight="bold">${title.replaceAll("`", "")}, requests per second</text>`);
    const fastest = Math.max(...rows.flatMap((row) => row.rates));
    const x = (rate) => left + Math.round((rate / fastest) * barSpan);
    for (const { label, rate, rates } of rows.toSorted((a, b) => b.rate - a.rate)) {
      y += step;
      const [low, high] = [x(Math.min(...rates)), x(Math.max(...rates))];
      const fill = label === "Identity Hub" ? "#2f81f7" : "#b6bfc9";
      shapes.push(
        `<text x="${left - 10}" y="${y}" text-anchor="end">${label}</text>`,
        `<rect x="${left}" y="${y - 15}" width="${x(rate) - left}" height="20" fill="${fill}"/>`,
        `<path d="M${low} ${y - 9}v8m0 -4H${high}m0 -4v8" stroke="#1f2328" fill="none"/>`,
        `<text x="${high + 8}" y="${y}">${figure(rate)}</text>`,
      );
    }
    y += 10;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${y + 12}" viewBox="0 0 ${width} ${y + 12}" role="img" font-family="sans-serif" font-size="14" fill="#1f2328">
<title>Requests per second of Identity Hub and its peers</title>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}

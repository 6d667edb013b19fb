import { closeSync, existsSync, fsyncSync, openSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { btree_gist } from "@electric-sql/pglite/contrib/btree_gist";

/** The parts of PGlite's WebAssembly module that a crash has to reach. */
interface Runtime {
  stackRestore(): void;
  readonly FS: { readonly streams: readonly unknown[]; close(stream: unknown): void };
}

/** The file system through which PGlite reaches Node's. */
interface NodeFiles {
  readonly NODEFS: { readonly stream_ops: object; realPath(node: unknown): string };
}

interface Stream {
  readonly nfd?: number;
  readonly node: unknown;
}

/** PostgreSQL's `fsync` calls a hook that this file system leaves unset. A folder's stream has no descriptor. */
const syncing: Extension = {
  name: "syncing",
  async setup(_, options) {
    const addHook = ({ NODEFS }: NodeFiles): void => {
      const fsync = ({ nfd, node }: Stream): void =>
        nfd === undefined ? syncPath(NODEFS.realPath(node)) : fsyncSync(nfd);
      Object.assign(NODEFS.stream_ops, { fsync });
    };
    return { emscriptenOpts: { ...options, preRun: [...(options.preRun ?? []), addHook] } };
  },
};

const SETTINGS = [
  // The default method, `fdatasync`, does nothing in PGlite.
  "wal_sync_method=fsync",
  // A reused log file would keep its size and its old contents, erased names included.
  "wal_recycle=off",
  "default_statistics_target=10",
  // Its timer would outlive a recovery that fails, and keep the process alive.
  "log_startup_progress_interval=0",
];

function syncPath(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function closeFiles({ FS }: Runtime): void {
  for (const stream of FS.streams) if (stream) FS.close(stream);
}

/** The folder appears only once it is whole, so that a first start that is killed leaves nothing half made. */
async function createFolder(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  for (const name of ["", ...(await readdir(draft, { recursive: true }))]) syncPath(join(draft, name));
  await rename(draft, folder);
  syncPath(dirname(folder));
}

/**
 * `onCrash` is called when PostgreSQL panics, as it does when it cannot write its log. The statement then throws,
 * and the folder can be opened again with all that was committed.
 */
export async function openPGlite(folder: string, onCrash: (cause: string) => void): Promise<PGlite> {
  if (!existsSync(folder)) await createFolder(folder);
  const database: PGlite = new PGlite(folder, {
    extensions: { btree_gist, syncing },
    // -F turns syncing off.
    startParams: [
      ...PGlite.defaultStartParams.filter((flag) => flag !== "-F"),
      ...SETTINGS.flatMap((setting) => ["-c", setting]),
    ],
    onStderr(line: string): boolean {
      // Only at the start of a line: other lines quote statements, and so users' text.
      const cause = /^[\d :.-]+\S+ \[\d+\] PANIC: +(.*)/.exec(line)?.[1];
      if (cause !== undefined) panic = cause;
      return false;
    },
  });
  let panic = "no cause given";
  await database.waitReady.catch((error: unknown) => {
    if (database.Module) closeFiles(database.Module as unknown as Runtime);
    throw error;
  });
  const runtime = database.Module as unknown as Runtime & { onAbort(): void };
  runtime.onAbort = (): void => {
    // PGlite swallows the abort and tries again for ever. This is the one call that it makes in between.
    runtime.stackRestore = (): void => {
      closeFiles(runtime);
      throw new Error(panic);
    };
    onCrash(panic);
  };
  return database;
}

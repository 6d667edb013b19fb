/** Node's hook: a package that is not found from the importing file is looked for in this folder. */
export function resolve(specifier, context, next) {
  return next(specifier, context).catch((error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND" || specifier.startsWith(".")) throw error;
    return next(specifier, { ...context, parentURL: import.meta.url });
  });
}

// The API's JSON objects have users' names as keys, and a class may well be called "constructor".

export const lookUp = (record, name) => (record && Object.hasOwn(record, name) ? record[name] : undefined);

/** The [name, number] pairs, the largest first. */
export const ranked = (record) => Object.entries(record ?? {}).sort((a, b) => b[1] - a[1]);

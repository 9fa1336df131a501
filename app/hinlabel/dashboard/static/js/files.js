// A first guess at what a dropped file holds, for the user to confirm. The service does the reading.

const MEDIA_TYPES = new Map(
  Object.entries({
    "text/csv": ["csv"],
    "text/tab-separated-values": ["tsv", "tab"],
    "text/plain": ["txt", "edges", "edgelist"],
    "application/json": ["json"],
    "application/x-ndjson": ["ndjson", "jsonl"],
    "application/vnd.apache.parquet": ["parquet", "pq"],
    "application/vnd.apache.arrow.file": ["arrow", "feather", "ipc"],
    "application/vnd.apache.arrow.stream": ["arrows"],
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ["xlsx"],
  }).flatMap(([mediaType, suffixes]) => suffixes.map((suffix) => [suffix, mediaType])),
);
const EXPORT = /^(FN |PT[ \t]|TY {1,2}- )|"(nodes|links|edges|authorships)"\s*:|^.*\b(source title|eid|authorships)\b/i;
const LABEL_WORD = /^(labels?|class(es)?|category|area)$/i;
const PLAIN_WORD = /^(source|target|from|to|src|dst|id|name|weight|links|edges|objects|nodes)$/i;

function nameParts(file) {
  const [, stem, suffix = ""] = file.name.replace(/\.gz$/i, "").match(/^(.*?)(?:\.([^.]*))?$/s);
  return { stem, suffix: suffix.toLowerCase() };
}

export const stemOf = (file) => nameParts(file).stem;
export const mediaTypeOf = (file) => MEDIA_TYPES.get(nameParts(file).suffix) ?? "text/plain";

const typesAmong = (words) =>
  words.filter((w) => /^\p{L}[\p{L} _]+$/u.test(w) && !LABEL_WORD.test(w) && !PLAIN_WORD.test(w));

function columnsOf(head) {
  const cells = head.split(/[\r\n]/)[0].split(/[,;\t]/);
  return cells.map((cell) =>
    cell
      .replaceAll('"', "")
      .trim()
      .toLowerCase()
      .replace(/[ _](id|key)$/, ""),
  );
}

/** Resolves to {kind, type, targetType}; `kind` is the route that the file goes to. A type may be missing. */
export async function guessContents(file) {
  const { stem, suffix } = nameParts(file);
  const head = await file
    .slice(0, 4096)
    .text()
    .catch(() => "");
  if (!MEDIA_TYPES.has(suffix) || EXPORT.test(head)) return { kind: "imports" };
  const columns = columnsOf(head);
  const words = stem.split(/[-_. ]/);
  const [inName, inHeader] = [typesAmong(words), typesAmong(columns.slice(0, 2))];
  const hasEnds = columns.includes("source") || inName.length === 2;
  if ([...words, ...(hasEnds ? [] : columns)].some((word) => LABEL_WORD.test(word))) {
    return { kind: "labels", type: typesAmong(columns.slice(0, 1))[0] ?? inName[0] };
  }
  if (columns[0] === "id" || columns[1] === "name") return { kind: "objects", type: inName[0] };
  // The header knows which end comes first, but a first row of data can look like one.
  const isHeaderRight = inHeader.length === 2 && (inName.length !== 2 || inHeader.every((w) => inName.includes(w)));
  const [type, targetType] = isHeaderRight ? inHeader : inName.length === 2 ? inName : [];
  const relation = stem.startsWith(`${type}-${targetType}`) ? stem : undefined;
  return { kind: "links", type, targetType, relation };
}

// node example.mjs PICTURE.ppm ...
// Prints "FILE x0 y0 x1 y1 confidence class" for each object, best first.
import { readFile } from "node:fs/promises";

import { load } from "./hogdet.mjs";

/** A binary PPM or PGM file of 8-bit values. A comment runs from # to the end of its line. */
async function readPicture(path) {
  const bytes = await readFile(path);
  const gap = String.raw`(?:\s|#[^\n]*\n)+`;
  const pattern = new RegExp(String.raw`^P([56])${gap}(\d+)${gap}(\d+)${gap}255\s`);
  const header = pattern.exec(bytes.toString("latin1", 0, 65536));
  if (!header) throw new Error("is not a binary PPM file of 8-bit values");
  const [whole, kind, width, height] = header;
  const format = kind === "5" ? "grey" : "rgb";
  return { data: bytes.subarray(whole.length), width: +width, height: +height, format };
}

const paths = process.argv.slice(2);
if (!paths.length) {
  console.error("usage: node example.mjs PICTURE.ppm ...");
  process.exit(2);
}
const detector = await load();
for (const path of paths) {
  try {
    for (const box of detector.detect(await readPicture(path))) {
      const sides = [box.x0, box.y0, box.x1, box.y1].map((side) => side.toFixed(3));
      console.log([path, ...sides, box.confidence.toFixed(5), box.className].join(" "));
    }
  } catch (error) {
    console.error(`${path}: ${error.message}`);
    process.exitCode = 1;
  }
}

// An object detector that `hogdet export` compiled, for browsers and Node. See hogdet.d.mts.

/** Each format's number in the C interface, and its bytes a pixel. */
const FORMATS = new Map([
  ["rgb", [0, 3]],
  ["bgr", [1, 3]],
  ["rgba", [2, 4]],
  ["bgra", [3, 4]],
  ["grey", [4, 1]],
]);
const IMAGE_BYTES = 24;
const OPTIONS_BYTES = 56;
const BOX_WORDS = 11;
const NO_MEMORY = -2;

/** @type {typeof import("./hogdet.mjs").load} */
export async function load(source = new URL("hogdet.wasm", import.meta.url)) {
  const { instance } = await WebAssembly.instantiate(await bytesOf(source));
  const c = /** @type {any} */ (instance.exports);
  c._initialize();

  /** @param {number} address */
  function text(address) {
    const bytes = new Uint8Array(c.memory.buffer, address);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** @param {number} result */
  function checked(result) {
    if (result < 0) throw new Error(`hogdet: ${text(c.hogdet_error_text(result))}`);
    return result;
  }

  /** A block of the module's memory that is kept from frame to frame, and grows when it must. */
  function block() {
    let address = 0;
    let size = 0;
    return (/** @type {number} */ wanted) => {
      if (wanted > size) {
        c.free(address);
        address = wanted < 2 ** 31 ? c.malloc(wanted) >>> 0 : 0;
        size = address && wanted;
      }
      return address || checked(NO_MEMORY);
    };
  }

  const [pixelsAt, boxesAt] = [block(), block()];
  const imageAt = block()(IMAGE_BYTES + OPTIONS_BYTES);
  const optionsAt = imageAt + IMAGE_BYTES;
  checked(c.hogdet_open(imageAt));
  const handle = new Uint32Array(c.memory.buffer, imageAt, 1)[0];
  const classNames = Array.from({ length: c.hogdet_class_count() }, (_, id) => text(c.hogdet_class_name(id)));
  let capacity = 1000;

  /** @type {import("./hogdet.mjs").Detector["detect"]} */
  function detect({ data, width, height, format = "rgba", stride }, options = {}) {
    const [formatId, step] = FORMATS.get(format) ?? [0, 0];
    if (!step) throw new RangeError(`hogdet: there is no format "${format}"`);
    stride ??= width * step;
    const sides = [width, height, stride];
    if (!sides.every((each) => each > 0 && each === (each | 0)) || data?.BYTES_PER_ELEMENT !== 1) {
      throw new TypeError("hogdet: an image needs a width, a height, and bytes as its data");
    }
    if (data.length < (height - 1) * stride + width * step) {
      throw new RangeError(`hogdet: ${data.length} bytes are not ${width}x${height} of ${format}`);
    }
    const { minConfidence = -1, minSize = -1, maxSize = -1, region = [0, 0, 0, 0] } = options;
    // Growing the memory detaches its buffer, so each view is made after the calls before it.
    const pixels = pixelsAt(data.length);
    new Uint8Array(c.memory.buffer).set(data, pixels);
    new Uint32Array(c.memory.buffer, imageAt).set([pixels, ...sides, formatId]);
    const numbers = [minConfidence, minSize, maxSize, ...[0, 1, 2, 3].map((side) => region[side])];
    new Float64Array(c.memory.buffer, optionsAt, numbers.length).set(numbers);
    for (;;) {
      const boxes = boxesAt(4 * BOX_WORDS * capacity);
      const found = checked(c.hogdet_detect(handle, imageAt, optionsAt, boxes, capacity));
      if (found <= capacity) {
        return Array.from({ length: found }, (_, index) => boxAt(boxes + 4 * BOX_WORDS * index));
      }
      capacity = 2 * found;
    }
  }

  /** @param {number} address */
  function boxAt(address) {
    const words = new Float32Array(c.memory.buffer, address, BOX_WORDS);
    const [x0, y0, x1, y1, confidence, , centreX, centreY, length, width, angle] = words;
    const classId = new Int32Array(c.memory.buffer, address, BOX_WORDS)[5];
    const turned = { centreX, centreY, length, width, angle };
    return { x0, y0, x1, y1, confidence, classId, className: classNames[classId], ...turned };
  }

  const oriented = Boolean(c.hogdet_is_oriented());
  return { classNames, threshold: c.hogdet_threshold(), oriented, detect };
}

/** @param {string | URL | BufferSource} source */
async function bytesOf(source) {
  if (typeof source !== "string" && !(source instanceof URL)) return source;
  // Node cannot fetch a file. The name is in a variable so that bundlers leave it alone.
  const files = "node:fs/promises";
  const isNode = /** @type {any} */ (globalThis).process?.versions?.node;
  if (isNode && !/^(https?|data):/.test(String(source))) {
    const { readFile } = await import(files);
    return readFile(String(source).startsWith("file:") ? new URL(source) : source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`hogdet: ${source} could not be loaded (${response.status})`);
  return response.arrayBuffer();
}

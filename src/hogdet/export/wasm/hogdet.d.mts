/** Pixels in rows from the top. A canvas's `ImageData` is one. */
export interface Image {
  data: Uint8Array | Uint8ClampedArray;
  width: number;
  height: number;
  /** A pixel's bytes. The default is "rgba", and an A byte is ignored. */
  format?: "rgb" | "bgr" | "rgba" | "bgra" | "grey";
  /** Bytes from a row to the next. By default the rows have no gaps. */
  stride?: number;
}

/** What is left out is left to the model. */
export interface Options {
  /** From 0 to 1. It filters the result, and never changes the search. */
  minConfidence?: number;
  /**
   * The box heights to look for, in pixels, or the longer sides if the objects may stand as well
   * as lie. Halving `minSize` takes about four times as long.
   */
  minSize?: number;
  maxSize?: number;
  /** x0, y0, x1, y1 of the part to search. Boxes still refer to the whole image. */
  region?: [number, number, number, number];
}

export interface Box {
  /** Upright, and inside the image. It encloses a turned box. */
  x0: number;
  y0: number;
  x1: number;
  y1: number;
  /** The probability that the box is right. */
  confidence: number;
  classId: number;
  className: string;
  /** The box itself, which only an oriented model turns. The length is its longer side. */
  centreX: number;
  centreY: number;
  length: number;
  width: number;
  /** Degrees clockwise from the x axis to the longer side: above -90, and up to 90. */
  angle: number;
}

export interface Detector {
  readonly classNames: readonly string[];
  /** The least confidence that is reported by default. */
  readonly threshold: number;
  readonly oriented: boolean;
  /** The objects, best first. It runs on the calling thread, and throws if an argument is bad. */
  detect(image: Image, options?: Options): Box[];
}

/** Loads `hogdet.wasm` from beside this module, or from the address or bytes given. */
export function load(source?: string | URL | BufferSource): Promise<Detector>;

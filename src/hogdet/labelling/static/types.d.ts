// The shapes of the page's data, for the type checker alone. Most mirror api.py and standing.py.

type Point = [number, number];
type Corners = [number, number, number, number];
type Keyed<T> = Record<string, T>;
type Changes<T> = Keyed<T | null>;

/** `corners` are those before the turn about its centre, by `angle` degrees clockwise. */
interface Place {
  corners: Corners;
  angle?: number;
}

interface Box extends Place {
  class_id: number;
  kind: "object" | "ignore" | "rejected" | "suggestion";
  confidence?: number;
}

interface Shape {
  name: string;
  points: Point[];
}

/** Null for labels that came with the folder, and that no one has checked here. */
type Complete = boolean | null;

interface Sheet {
  boxes: Keyed<Box>;
  complete: Complete;
  revision: number;
  content: [digest: string, size: number];
}

interface Picture {
  index: number;
  name: string;
  revision: number;
  complete: Complete;
  counts: Keyed<number>;
  problem: string | null;
}

interface Model {
  kind: "given" | "trained" | "quick";
  pictures: number;
  score: number | null;
  self_trained: boolean;
  threshold: number;
}

interface Learner {
  to_finish: number;
  warm: boolean;
  generation: number;
  training: boolean;
  problem: string | null;
  models: Model[];
  newest: Model[];
  is_behind: boolean;
}

/** A change names only what it touches, and is the request that makes it. */
interface BoxEdit {
  request: "edit";
  name: string;
  content: Sheet["content"];
  boxes: Changes<Box>;
  seen: string[];
  complete?: Complete;
}

type Edit =
  | BoxEdit
  | { request: "edit_shapes"; shapes: Changes<Shape> }
  | { request: "merge_class"; class_id: number; into: number | null };

interface Drag {
  move(point: Point): void;
  end(): void;
}

/** What gestures mean in one of the page's modes. Points are in the picture's own pixels. */
interface Tool {
  /** Highlights what is there, and gives the cursor. */
  hover(point: Point): string;
  click(point: Point): void;
  rightClick(point: Point): void;
  drag(start: Point): Drag;
  /** A point that was set with the keyboard, which may begin a drag. */
  mark(point: Point): Drag | null;
  /** Drops what is half done. */
  cancel(): void;
  draw(): Element[];
}

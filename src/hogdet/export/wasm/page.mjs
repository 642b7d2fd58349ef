import { load } from "./hogdet.mjs";

const element = (/** @type {string} */ id) => /** @type {any} */ (document.getElementById(id));
const [canvas, status, slider, video] = ["view", "status", "confidence", "video"].map(element);
const pen = canvas.getContext("2d", { willReadFrequently: true });
const detector = await load(element("module").textContent);

/**
 * The last picture, all that was found in it however unsure, and how long that took.
 * @type {{ pixels: ImageData, boxes: import("./hogdet.mjs").Box[], time: number } | null}
 */
let shown = null;

/** @param {CanvasImageSource} picture @param {number} width @param {number} height */
function search(picture, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.fillStyle = "white"; // What shows through a transparent picture.
  pen.fillRect(0, 0, width, height);
  pen.drawImage(picture, 0, 0);
  const pixels = pen.getImageData(0, 0, width, height);
  const start = performance.now();
  const boxes = detector.detect(pixels, { minConfidence: 0 });
  shown = { pixels, boxes, time: performance.now() - start };
  canvas.hidden = false;
  draw();
}

function draw() {
  element("least").value = slider.valueAsNumber.toFixed(2);
  if (!shown) return;
  const boxes = shown.boxes.filter((box) => box.confidence >= slider.valueAsNumber);
  pen.putImageData(shown.pixels, 0, 0);
  pen.lineWidth = (2 * canvas.width) / canvas.clientWidth;
  const counts = new Map();
  for (const box of boxes) {
    counts.set(box.className, (counts.get(box.className) ?? 0) + 1);
    pen.strokeStyle = `hsl(${130 + 137.5 * box.classId} 100% 50%)`;
    pen.translate(box.centreX, box.centreY);
    pen.rotate((box.angle * Math.PI) / 180);
    pen.strokeRect(-box.length / 2, -box.width / 2, box.length, box.width);
    pen.resetTransform();
  }
  const found = [...counts].map(([name, count]) => `${name}: ${count}`).join(", ");
  const size = `${canvas.width}x${canvas.height}`;
  status.textContent = `${found || "Nothing found"} (${size} pixels, in ${shown.time.toFixed(0)} ms)`;
}

/** @param {File | undefined} file */
async function open(file) {
  if (!file) return;
  stopCamera();
  try {
    const picture = await createImageBitmap(file);
    search(picture, picture.width, picture.height);
    picture.close();
  } catch (error) {
    status.textContent = `${file.name} could not be searched: ${/** @type {Error} */ (error).message}`;
  }
}

function stopCamera() {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = null;
  element("camera").textContent = "Use the camera";
}

async function startCamera() {
  element("camera").disabled = true;
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    video.srcObject = stream;
    element("camera").textContent = "Stop the camera";
    await video.play();
    const next = () => {
      if (video.srcObject !== stream) return;
      search(video, video.videoWidth, video.videoHeight);
      video.requestVideoFrameCallback(next);
    };
    video.requestVideoFrameCallback(next);
  } catch (error) {
    stopCamera();
    const cause = isSecureContext ? /** @type {Error} */ (error).message : "the page must come from https or localhost";
    status.textContent = `The camera could not be opened: ${cause}.`;
  }
  element("camera").disabled = false;
}

slider.value = detector.threshold;
slider.oninput = draw;
element("file").onchange = () => open(element("file").files[0]);
element("camera").onclick = () => (video.srcObject ? stopCamera() : startCamera());
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer?.files[0]);
};
element("classes").textContent = detector.classNames.join(", ");
status.textContent = "Drop a photo anywhere on this page.";
draw();

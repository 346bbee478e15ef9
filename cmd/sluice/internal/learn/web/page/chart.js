import { shape } from "./dom.js";

const windowSeconds = 30;
const margin = { left: 30, right: 8, top: 8, bottom: 18 };

// A Chart draws one reading of every lane, over the last half minute.
export class Chart {
  #samples = [];
  #size = new DOMRect();

  constructor(svg, name, read) {
    Object.assign(this, { svg, name, read });
    new ResizeObserver(([entry]) => (this.#size = entry.contentRect)).observe(svg);
  }

  clear() {
    this.#samples = [];
    this.svg.replaceChildren();
  }

  add(seconds, lanes) {
    if (this.#samples.at(-1)?.seconds === seconds) this.#samples.pop();
    this.#samples.push({ seconds, values: lanes.map(this.read) });
    while (this.#samples[0].seconds < seconds - windowSeconds) this.#samples.shift();
  }

  draw(lanes) {
    this.svg.ariaLabel = `${this.name}: ${lanes.map((lane) => `${lane.Name} ${Math.round(this.read(lane))}`).join(", ")}`;
    const now = this.#samples.at(-1).seconds;
    const { width, height } = this.#size;
    const from = Math.max(0, now - windowSeconds);
    const span = Math.max(10, now - from);
    const top = roundUp(Math.max(2, ...this.#samples.flatMap((sample) => sample.values)));
    const x = (seconds) => margin.left + ((seconds - from) / span) * (width - margin.left - margin.right);
    const y = (value) => height - margin.bottom - (value / top) * (height - margin.top - margin.bottom);
    const parts = [0, top / 2, top].flatMap((value) => [
      shape("line", { x1: margin.left, x2: width - margin.right, y1: y(value), y2: y(value) }),
      shape("text", { x: margin.left - 6, y: y(value) + 4, "text-anchor": "end" }, value),
    ]);
    for (let tick = Math.ceil(from / 5) * 5; tick <= from + span * 0.97; tick += 5) {
      parts.push(shape("text", { x: x(tick), y: height - 3, "text-anchor": "middle" }, `${tick} s`));
    }
    for (let lane = 0; lane < lanes.length; lane++) {
      const points = this.#samples.map((sample) => [x(sample.seconds).toFixed(1), y(sample.values[lane] ?? 0).toFixed(1)]);
      const [cx, cy] = points.at(-1);
      parts.push(shape("g", { class: `tone-${lane}` }, shape("polyline", { points: points.join(" ") }), shape("circle", { cx, cy, r: 3 })));
    }
    this.svg.replaceChildren(...parts);
  }
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

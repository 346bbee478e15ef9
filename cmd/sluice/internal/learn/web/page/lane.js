import { element, goroutineTone } from "./dom.js";

const slotsShown = 16;
const hopMillis = 260;
const maxFlying = 16;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

// A Lane draws one pipeline: its state from each frame, and a moving token for each event.
export class Lane {
  #heading = element("h2");
  #flow = element("div", "flow");
  #below = element("div", "below");
  #sky = element("div", "sky");
  #landings = new Map(); // when each item in the air comes down
  #drawn = new Map();
  #hasInbox = false; // the subscriber has held items besides the one in hand

  constructor(lesson, index) {
    this.lesson = lesson;
    this.#sky.ariaHidden = true;
    this.root = element("article", `lane tone-${index}`, this.#heading, element("div", "body", this.#flow, this.#below), this.#sky);
  }

  draw(view) {
    const stages = view.Stages ?? [];
    this.#hasInbox ||= Boolean(stages.at(-1)?.Working && stages.at(-1).Queued);
    this.#heading.textContent = view.Name;
    this.#update(this.#flow, [view.Origin, stages], () => [
      view.Origin && element("div", view.Origin.endsWith("waits") ? "origin held-up" : "origin", view.Origin),
      view.Origin && element("div", "edge feed"),
      ...stages.flatMap((stage) => [box(stage, this.#hasInbox), stage.Depth > 0 && edge(stage)]),
    ]);
    const source = stages[0];
    this.#update(this.#below, [view.Cells, view.Figures, view.Note, source?.WIP, source?.Owner], () => [
      this.lesson.DrainLoop && source && counter(source),
      view.Cells?.length && cells(view.Cells, this.lesson),
      element("p", `note${view.Alarm ? " alarm" : ""}`, view.Note),
      element("dl", "figures", ...(view.Figures ?? []).map((figure) =>
        element("div", figure.Alarm ? "alarm" : "", element("dt", "", figure.Name), element("dd", "", `${figure.Value}`)))),
    ]);
  }

  #update(parent, data, build) {
    const key = JSON.stringify(data);
    if (this.#drawn.get(parent) !== key) parent.replaceChildren(...build().filter(Boolean));
    this.#drawn.set(parent, key);
  }

  animate(events) {
    if (stillness.matches || document.hidden || !events.length) return;
    const frame = this.root.getBoundingClientRect();
    const places = new Map([...this.#flow.querySelectorAll(".stage, .origin")].map((node) => {
      const { left, top, width, height } = node.getBoundingClientRect();
      return [Number(node.dataset.depth ?? -1), { x: left - frame.left + width / 2, top: top - frame.top, bottom: top - frame.top + height, width }];
    }));
    const now = performance.now();
    for (const [item, landing] of this.#landings) if (landing < now) this.#landings.delete(item);
    let burst = 0;
    for (const event of events) {
      const path = pathOf(event, places);
      if (!path || this.#sky.children.length >= maxFlying) continue;
      // An item that passes several stages at once is shown to take them in turn.
      const key = event.Kind === "request" ? "" : event.Item;
      const delay = Math.min(3 * hopMillis, this.#landings.has(key) ? this.#landings.get(key) - now : 45 * burst++);
      this.#landings.set(key, now + delay + hopMillis * 0.7);
      const token = element("i", `token ${event.Kind} ${event.Kind === "drop" ? "" : goroutineTone(event.By)}`, event.Item);
      this.#sky.append(token);
      const keyframes = path.map(([x, y, opacity]) => ({ transform: `translate(${x}px, ${y}px) translate(-50%, -50%)`, opacity }));
      const duration = hopMillis * (event.Kind === "drop" ? 2.6 : 1.7);
      token.animate(keyframes, { duration, delay }).onfinish = () => token.remove();
    }
  }
}

// pathOf returns the points of an event's token, each with its opacity.
function pathOf(event, places) {
  const between = (x, from, to) => [[x, from, 0], [x, from * 0.85 + to * 0.15, 1], [x, (from + to) / 2, 1], [x, from * 0.15 + to * 0.85, 1], [x, to, 0]];
  const stage = places.get(event.Depth);
  const other = places.get(event.Kind === "made" ? -1 : event.Depth - 1);
  if (event.Kind === "drop" && stage) {
    const side = stage.x + stage.width / 2;
    return [[side - 34, stage.bottom, 1], [side - 14, stage.bottom + 16, 1], [side - 6, stage.bottom + 44, 0.8], [side - 3, stage.bottom + 84, 0]];
  }
  if (!stage || !other) return null;
  if (event.Kind === "made") return between(stage.x - 16, other.bottom - 4, stage.top + 6);
  if (event.Kind === "item") return between(stage.x - 16, stage.bottom - 6, other.top + 6);
  if (event.Kind === "request") return between(stage.x + 16, other.top + 6, stage.bottom - 6);
  return null;
}

function box(stage, hasInbox) {
  const inbox = stage.Depth === 0 && hasInbox;
  const holds = stage.Capacity || (!inbox && stage.Queued);
  const bound = stage.Capacity > 0 ? ` / ${stage.Capacity}` : stage.Capacity < 0 ? " / ∞" : " held";
  const made = element("div", `stage ${goroutineTone(stage.By)}${stage.Capacity > 0 && stage.Queued >= stage.Capacity ? " full" : ""}`,
    element("h3", "", element("span", "name", stage.Name),
      stage.Working && element("span", "slot working", stage.Working),
      stage.Dropped && element("small", "alarm", `−${stage.Dropped}`),
      holds && element("small", "", `${stage.Queued}${bound}`)),
    stage.By && element("small", "by", `on ${stage.By}`),
    (stage.Capacity || inbox) && slots(stage));
  made.dataset.depth = stage.Depth;
  return made;
}

function slots({ Capacity: capacity, Queued: queued, Items: items }) {
  const count = capacity < 0 ? slotsShown : Math.min(slotsShown, capacity || queued);
  const overflows = queued > count; // the rest then takes the last two places
  return element("div", capacity ? "slots" : "slots inbox", ...Array.from({ length: count - overflows }, (_, at) => {
    if (overflows && at === count - 2) return element("span", "slot more", `+${queued - at}`);
    return element("span", at < queued ? "slot taken" : "slot", at < queued && items?.[at]);
  }));
}

function edge({ Demand: demand }) {
  return element("div", `edge${demand ? "" : " shut"}`, element("span", "", demand < 0 ? "wants all" : `wants ${demand}`));
}

function counter({ WIP: wip, Owner: owner }) {
  const meanings = ["free", "owned", "owned, with work missed"];
  return element("div", "counter", element("h3", "", "WIP counter", element("small", goroutineTone(owner), owner && `${owner} is in the loop`)),
    element("ol", "", ...meanings.map((meaning, value) =>
      element("li", value === Math.min(wip, 2) ? "now" : "", element("b", "", `${value}`), meaning))));
}

function cells(list, lesson) {
  const named = list.some((cell) => isNaN(cell.Label));
  const shown = named ? list.toSorted((a, b) => a.Label.localeCompare(b.Label)) : list;
  const drawn = shown.map((cell) => {
    const marks = [cell.State, cell.Committed && "committed", cell.Journalled && "journalled"].filter(Boolean);
    const made = element("li", `cell ${marks.join(" ")} ${lesson.DrainLoop ? goroutineTone(cell.Label) : ""}`, element("b", "", cell.Label), cell.Note || (named && cell.State));
    made.title = marks.join(", ");
    return made;
  });
  const kind = lesson.DrainLoop ? "callers" : lesson.Crashes ? "offsets" : named ? "services" : "calls";
  const legend = { offsets: ["working", "done", "committed", "journalled"], calls: ["waiting", "working", "done"] }[kind];
  return element("div", `strip ${kind}`, element("ol", "", ...drawn),
    legend && element("p", "legend", ...legend.map((mark) => element("span", "", element("i", `cell ${mark}`), mark))));
}

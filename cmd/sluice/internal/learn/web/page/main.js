import { Chart } from "./chart.js";
import { byId, element, forgetTones, goroutineTone } from "./dom.js";
import { Lane } from "./lane.js";
import { Run } from "./run.js";

const keptEvents = 12;
const maxUndrawnEvents = 120;
const lessons = await (await fetch("lessons")).json();
const charts = [new Chart(byId("memory"), "Memory", (lane) => lane.Memory / 1024), new Chart(byId("lag"), "Lag", (lane) => lane.Lag)];
let lesson, settings, run, lanes;
let paused = false;
let undrawn; // the latest frame, with the events of those that it replaced

function open() {
  lesson = lessons.find((l) => `#${l.Name}` === location.hash) ?? lessons[0];
  settings = Object.fromEntries(lesson.Knobs.map((knob) => [knob.Name, knob.Default]));
  document.title = `${lesson.Name} · Sluice lessons`;
  for (const link of byId("lessons").children) link.ariaCurrent = link.hash === `#${lesson.Name}` ? "page" : null;
  byId("title").textContent = lesson.Title;
  byId("summary").textContent = lesson.Summary;
  byId("try").textContent = lesson.Try;
  byId("lag-unit").textContent = lesson.LagUnit === "s" ? "seconds from made to done" : `${lesson.LagUnit} behind the topic`;
  byId("crash").hidden = !lesson.Crashes;
  byId("knobs").replaceChildren(...lesson.Knobs.map(slider));
  showSource();
  start();
}

function showSource() {
  const source = byId("source");
  const pieces = lesson.Tokens.map(({ Class, Text }) => element("span", Class, Text));
  byId("file").replaceChildren(lesson.File, element("span", "", "the code that is running"));
  source.replaceChildren(...pieces);
  // Begin below the imports.
  const first = pieces.find((p) => p.className === "comment" || ["func", "type", "var"].includes(p.textContent));
  source.scrollTop = first ? first.offsetTop - 10 : 0;
}

function slider(knob) {
  const input = Object.assign(element("input"), { type: "range", id: `knob-${knob.Name}`, min: knob.Min, max: knob.Max, step: knob.Step, value: knob.Default });
  const shown = element("b");
  const show = () => (shown.textContent = input.ariaValueText = knob.Choices?.[input.value] ?? input.value + knob.Unit);
  input.oninput = () => {
    show();
    settings[knob.Name] = input.valueAsNumber;
    if (!knob.Restarts) run.send("set", { [knob.Name]: input.valueAsNumber });
  };
  if (knob.Restarts) input.onchange = start;
  input.ariaLabel = knob.Label;
  show();
  const label = element("label", "knob", element("span", "", element("span", "", knob.Label), shown), input);
  // Room for the longest value, so that the slider keeps its size under the hand.
  const letters = knob.Label.length + Math.max(...(knob.Choices ?? [knob.Max + knob.Unit]).map((value) => value.length));
  label.style.flexBasis = `${Math.max(6, Math.min(letters, 24) * 0.41)}rem`;
  return label;
}

function start() {
  run?.stop();
  forgetTones();
  lanes = [];
  undrawn = null;
  for (const chart of charts) chart.clear();
  byId("log").replaceChildren();
  byId("status").textContent = "";
  showPaused(false);
  run = new Run(lesson.Name, settings, receive, (why) => (byId("status").textContent = why));
}

// A screen that cannot keep up gets the latest frame, and no backlog.
function receive(frame) {
  for (const chart of charts) chart.add(frame.Seconds, frame.Lanes);
  if (!undrawn) requestAnimationFrame(draw);
  undrawn = { ...frame, Events: [...(undrawn?.Events ?? []), ...(frame.Events ?? [])].slice(-maxUndrawnEvents) };
}

function draw() {
  if (!undrawn) return;
  const frame = undrawn;
  const { Lanes: views, Events: events } = frame;
  undrawn = null;
  if (views.length !== lanes.length) {
    lanes = views.map((_, index) => new Lane(lesson, index));
    byId("lanes").replaceChildren(...lanes.map((lane) => lane.root));
    byId("lanes").dataset.count = lanes.length;
  }
  views.forEach((view, index) => lanes[index].draw(view));
  for (const chart of charts) chart.draw(views);
  log(events.filter((event) => event.Text).slice(-keptEvents), views);
  byId("clock").textContent = `${frame.Seconds.toFixed(1)} s${frame.Paused ? ", paused" : ""}`;
  if (run.settled) showPaused(frame.Paused);
  lanes.forEach((lane, index) => lane.animate(events.filter((event) => event.Lane === index)));
}

function log(events, views) {
  const list = byId("log");
  list.append(...events.map((event) => element("li", event.Kind,
    element("time", "", event.Seconds.toFixed(2)),
    views.length > 1 && element("b", `toned tone-${event.Lane}`, views[event.Lane].Name),
    event.By && element("b", goroutineTone(event.By), event.By),
    element("span", "", event.Text))));
  while (list.children.length > keptEvents) list.firstChild.remove();
}

function showPaused(now) {
  paused = now;
  byId("pause").textContent = paused ? "Play" : "Pause";
  byId("log").ariaLive = paused ? "polite" : "off"; // steps can be read out; a running lesson is too quick
}

function act(action, pauses) {
  run.send(action);
  showPaused(pauses);
}

byId("pause").onclick = () => act(paused ? "play" : "pause", !paused);
byId("step").onclick = () => act("step", true);
byId("crash").onclick = () => act("crash", false);
byId("restart").onclick = start;
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...document.querySelectorAll("button:not([hidden])")];
  buttons.find((button) => button.ariaKeyShortcuts === event.key.toLowerCase())?.click();
});
addEventListener("hashchange", open);
// A page that is kept for the Back button must not keep its run.
addEventListener("pagehide", () => run.stop());
addEventListener("pageshow", (event) => event.persisted && start());

byId("lessons").append(...lessons.map((l, index) =>
  Object.assign(element("a", "", element("i", "", `${index + 1}`), l.Name), { href: `#${l.Name}` })));
open();

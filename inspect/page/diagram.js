"use strict";

const pollEvery = 500;
const number = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const unbounded = 2 ** 62;

// Names and items are users' text, so they only ever become text nodes.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function gauge(label, parts, total) {
  const bar = element("div", "bar", ...Object.entries(parts).map(([tone, size]) => {
    const part = element("i", tone);
    part.style.width = `${total > 0 ? (100 * size) / total : 0}%`;
    return part;
  }));
  return element("div", "gauge", label, bar);
}

// The last interval while the stage lives, and its whole life afterwards.
function timeGauge(stage, before) {
  const since = (field) => stage[field] - (stage.Live && before ? before[field] : 0);
  const parts = { working: since("Working"), "no-demand": since("WaitingForDemand"), "no-items": since("WaitingForItems") };
  const total = Object.values(parts).reduce((a, b) => a + b);
  const most = Object.keys(parts).reduce((a, b) => (parts[b] > parts[a] ? b : a));
  const name = document.querySelector(`.legend .${most}`).textContent;
  return gauge(total ? `${name} ${number((100 * parts[most]) / total)}%` : "no time measured", parts, total);
}

function card(stage, before, isBottleneck) {
  const discards = Object.entries(stage.Discards).filter(([, n]) => n).map(([reason, n]) => `${number(n)} ${reason.toLowerCase()}`);
  const facts = [stage.In && `${number(stage.In)} in`, stage.Feeds >= 0 && `${number(stage.Out)} out`, ...discards,
    stage.Subscriptions > 1 && `${number(stage.Live)} of ${number(stage.Subscriptions)} subscriptions live`, stage.Worker && `on ${stage.Worker}`];
  const queue = `queue ${number(stage.Queued)}${stage.Capacity > 0 ? ` of ${number(stage.Capacity)}` : ", no bound"}`;
  return element("div", `stage${isBottleneck ? " bottleneck" : ""}${stage.Live ? "" : " ended"}`,
    element("div", "heading", element("h3", "", stage.Name),
      (isBottleneck || !stage.Live) && element("small", "", isBottleneck ? "bottleneck" : "ended"),
      element("p", "", facts.filter(Boolean).join(" · "))),
    stage.Item && element("p", "item", `item: ${stage.Item}`),
    stage.Error && element("p", "error", stage.Error),
    element("div", "gauges", timeGauge(stage, before), stage.Capacity && gauge(queue, { queued: stage.Queued }, stage.Capacity)));
}

function edge(stage, before, seconds) {
  const rate = before ? (stage.Out - before.Out) / seconds : 0;
  const demand = stage.Demand > unbounded ? "unbounded" : `${number(stage.Demand)} requested`;
  return element("div", "edge", element("span", rate ? "down" : "down still", `${number(rate)} items/s`), element("span", stage.Demand ? "up" : "up still", demand));
}

function diagram(pipeline, earlier, seconds) {
  const stages = pipeline.Stages ?? [];
  const feeding = (target) => element("div", "feeders", ...stages.flatMap((stage, at) => {
    if (stage.Feeds !== target) return [];
    const before = earlier?.Stages?.length === stages.length ? earlier.Stages[at] : undefined;
    return element("div", "branch", feeding(at), card(stage, before, at === pipeline.Bottleneck), target >= 0 && edge(stage, before, seconds));
  }));
  return element("section", pipeline.Stalled ? "stalled" : "",
    element("h2", "", pipeline.Name), element("p", "explanation", pipeline.Explanation), feeding(-1));
}

const pause = document.getElementById("pause");
let paused = false;
pause.onclick = () => pause.setAttribute("aria-pressed", (paused = !paused));

let last = { pipelines: [], at: 0 };
async function poll() {
  try {
    if (!paused) {
      const { Pipelines: pipelines } = await (await fetch("?format=json")).json();
      const at = performance.now() / 1000;
      const drawn = pipelines.map((pipeline, index) => diagram(pipeline, last.pipelines[index], at - last.at));
      document.getElementById("pipelines").replaceChildren(...(drawn.length ? drawn : [element("p", "", "Nothing is being watched yet.")]));
      last = { pipelines, at };
    }
    document.getElementById("status").textContent = paused ? "paused" : "";
  } catch {
    document.getElementById("status").textContent = "the process does not answer";
  }
  setTimeout(poll, pollEvery);
}
poll();

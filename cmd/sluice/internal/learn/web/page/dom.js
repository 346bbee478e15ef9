export const byId = (id) => document.getElementById(id);

// Names and items are a program's text, so they only ever become text nodes.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const tones = new Map();

// goroutineTone returns the class that colours all that a goroutine does.
export function goroutineTone(name) {
  if (!name) return "";
  if (!tones.has(name)) tones.set(name, `toned tone-${tones.size % 4}`);
  return tones.get(name);
}

export const forgetTones = () => tones.clear();

// A Run is a lesson on the server. It lives as long as the request that streams its frames.
export class Run {
  #abort = new AbortController();
  #onEnd;
  #sent; // resolves to the run's address once the commands so far have arrived
  #unsent = 0;

  constructor(name, settings, onFrame, onEnd) {
    this.#onEnd = onEnd;
    const started = this.#post(`lessons/${encodeURIComponent(name)}`, { Settings: settings });
    this.#sent = started.then((response) => response.headers.get("Location"), () => null);
    started.then((response) => this.#read(response, onFrame)).catch((error) => this.#end(error));
  }

  stop() {
    this.#abort.abort();
  }

  // settled is false while a frame may not yet show the latest command.
  get settled() {
    return this.#unsent === 0;
  }

  send(action, settings) {
    this.#unsent++;
    this.#sent = this.#sent.then(async (address) => {
      if (address) await this.#post(address, { Action: action, Settings: settings }).catch((error) => this.#end(error));
      this.#unsent--;
      return address;
    });
  }

  async #post(address, command) {
    const response = await fetch(address, { method: "POST", body: JSON.stringify(command), signal: this.#abort.signal }).catch(lost);
    if (!response.ok) throw new Refusal(await response.text());
    return response;
  }

  async #read(response, onFrame) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ;) {
      const { value, done } = await reader.read().catch(lost);
      if (done || this.#abort.signal.aborted) lost();
      const lines = (rest + value).split("\n");
      rest = lines.pop();
      for (const frame of lines.map((line) => JSON.parse(line))) {
        if (frame.Lanes) onFrame(frame);
        if (frame.Ended) return this.#onEnd(frame.Ended);
      }
    }
  }

  #end(error) {
    if (!(error instanceof Refusal)) throw error;
    if (!this.#abort.signal.aborted) this.#onEnd(error.message);
  }
}

class Refusal extends Error {}

function lost() {
  throw new Refusal("The connection to sluice learn is lost. Start it again, and press Restart.");
}

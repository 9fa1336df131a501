// What a view works on: the network, run and type that its URL names, with defaults for those that it leaves out.

import { get, post } from "./api.js";
import { Palette } from "./palette.js";
import { lookUp, ranked } from "./records.js";
import { go, href } from "./router.js";

export const N_RUNS_LISTED = 50;

export const hasResult = (run) => run.status === "succeeded";
export const isSpectral = (run) => run.parameters.method === "spectral";
export const isClassification = (run) => hasResult(run) && !isSpectral(run);

export class Scope {
  /** `signal` aborts when the user leaves the view. */
  static async load({ network: name, view, params }, signal) {
    const [network, runs, named] = await Promise.all([
      get([name]),
      get([name, "runs"], { limit: N_RUNS_LISTED }),
      params.run && get([name, "runs", params.run]),
    ]);
    const run = named || (runs.items.find(isClassification) ?? runs.items.find(hasResult));
    return Object.assign(new Scope(), { name, view, params, signal, network, runs: runs.items, run }).#withDefaults();
  }

  #withDefaults() {
    this.runTypes = Object.keys(this.run?.diagnostics?.types ?? {});
    const types = [...ranked(this.network.labels), ...ranked(this.network.types)].map(([name]) => name);
    this.type = this.params.type ?? types.find((type) => this.runTypes.includes(type)) ?? types[0];
    this.palette = new Palette([...this.network.classes, ...(this.run?.diagnostics?.classes ?? [])]);
    return this;
  }

  /** Whether the run has a result for the type, of any kind or with classes. */
  get isCovered() {
    return this.runTypes.includes(this.type);
  }

  get isClassified() {
    return this.isCovered && isClassification(this.run);
  }

  get counts() {
    return lookUp(this.run.diagnostics.types, this.type);
  }

  /** The API path of something that the run says about the type. */
  path(resource) {
    return [this.name, "runs", this.run.id, resource, this.type];
  }

  read(resource, query) {
    return get(this.path(resource), query);
  }

  /** The URL of a view of the same run and type. */
  href(view, params = {}) {
    return href(this.name, view, { run: this.params.run, type: this.params.type, ...params });
  }

  objectHref(item) {
    return this.href("object", { type: item.type ?? this.type, id: item.id });
  }

  setLabel(id, label) {
    return post([this.name, "labels", this.type], [{ id, label }]);
  }

  /** The labels that these objects have now, which may be newer than the run. */
  async knownLabels(ids) {
    if (!ids.length) return new Map();
    const { items } = await get([this.name, "labels", this.type], { id: ids });
    return new Map(items.map(({ id, label }) => [id, label]));
  }

  /** Start a run and watch it. With `since`, its changes from that run are shown when it ends. */
  async startRun(options, since) {
    const run = await post([this.name, "runs"], options);
    go(this.href("progress", { run: run.id, since }));
  }

  /** The run's options, without what `auto` learned from the labels of its time. */
  get options() {
    const { settings, settings_from, ...options } = this.run.parameters;
    return options;
  }

  rerun() {
    return this.run && isClassification(this.run) ? this.startRun(this.options, this.run.id) : this.startRun({});
  }
}

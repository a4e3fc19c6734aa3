// What the reader is looking for, in any case of letters. Each frame, stack and line is tried once.

class Search {
  static get current() {
    if (Search.latest?.typed !== view.state.search) Search.latest = new Search(view.state.search);
    return Search.latest;
  }

  constructor(typed) {
    this.typed = typed;
    this.text = typed.trim().toLowerCase();
    const escaped = this.text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+');
    // Line 15 is not line 150, and likewise with a pid.
    this.pattern = new RegExp(/(:|pid )\d+$/.test(this.text) ? `${escaped}(?!\\d)` : escaped, 'i');
    /** The text as an id, which may have been copied with its `#` or its `:`. */
    this.id = this.text.match(/^#?([0-9a-f]{6,16}):?$/)?.[1];

    // A directory or a parameter's type is in too many frames to count, unless the reader plainly means one.
    const details = [this.text.includes('/') && 'path', /[(<]/.test(this.text) && 'signature'].filter(Boolean);
    this.namesFrame = remembered(frame => this.finds(frame.name, frame.place, ...details.map(key => frame[key])));
    this.findsFrame = remembered(frame => this.namesFrame(frame) || this.finds(frame.source));
    this.findsLine = remembered(number => this.finds(report.lines[number]));
    this.findsProcess = remembered(process =>
      this.finds(nameOf(process), process.state, process.leaked.blocks > 0 && `${sizeOf(process.leaked)} leaked`,
                 process.unchecked && uncheckedHeading(process.unchecked)));
    this.among = remembered(records => (this.text ? records.filter(record => this.findsRecord(record)) : records));
    const identified = this.id ? tabs.flatMap(tab => tab.records).filter(record => this.identifies(record)) : [];
    this.identifiedStacks = new Set(identified.map(record => record.site));
  }

  finds(...texts) { return texts.some(text => text && this.pattern.test(text)); }

  identifies(record) { return this.id !== undefined && record.id.startsWith(this.id); }

  findsStack(number) {
    const stack = stacks[number];
    return stack !== undefined && (this.finds(stack.label) || stack.calls.some(this.findsFrame));
  }

  findsSite(number) { return this.namesFrame(landmarkOf(number)) || this.finds(stacks[number]?.label); }

  /** The command of a report's only process would match every record. */
  findsProcessOf({ processes: numbers }) {
    if (processes.length === 1) return [`${processes[0].pid}`, `pid ${processes[0].pid}`].includes(this.text);
    return numbers.some(number => this.finds(nameOf(processes[number])));
  }

  findsAmount(amount) {
    return amount !== undefined && /\d/.test(this.text) && this.finds(sizeOf(amount), blocksOf(amount));
  }

  findsRecord(record) {
    const { text, events, owns = [], holders = [], access } = record;
    return this.identifies(record) || text.some(this.findsLine) || this.findsProcessOf(record) ||
      this.finds(record.where, record.excusedBecause, access && accessInWords(access)) || this.findsAmount(record.amount) ||
      events.some(({ label, stack }) => this.finds(label) || this.findsStack(stack)) ||
      owns.some(({ stack, amount }) => this.findsStack(stack) || this.findsAmount(amount)) ||
      holders.some(holding => this.findsHolding(holding) || this.findsAmount(holding.amount));
  }

  /** Whether a match is among the calls that allocated the sample. Graphs show no source, so that does not count. */
  findsAllocation({ stack }) {
    return this.identifiedStacks.has(stack) || this.findsSite(stack) || stacks[stack]?.calls.some(this.namesFrame);
  }

  /** Whether a match is the root, or one of the blocks, through which something is held. */
  findsHolding({ holder, chain }) { return this.finds(report.holders[holder]) || chain.some(link => this.findsSite(link)); }

  findsSample(sample) {
    return !this.text || this.findsAllocation(sample) || this.findsHolding(sample) ||
      sample.chain.some(link => this.identifiedStacks.has(link));
  }
}

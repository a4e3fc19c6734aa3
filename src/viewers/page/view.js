// What the page is showing. It is kept in the address, as in `#dc123a&search=session`, so that links, Back and reload
// work. Controls change the view, and the parts of the page watch it. An empty value stands for the default.

class View {
  static keys = ['id', 'tab', 'search', 'measure', 'order', 'library', 'only', 'zoom', 'scope', 'process'];

  static parse(hash) {
    const pairs = new URLSearchParams(hash.slice(1));
    const state = Object.fromEntries(View.keys.map(key => [key, pairs.get(key) ?? '']));
    state.id = [...pairs.keys()].find(key => /^([0-9a-f]+|crash-\d+)$/i.test(key))?.toLowerCase() ?? '';
    return state;
  }

  static address({ id, ...rest }) {
    const pairs = new URLSearchParams(Object.entries(rest).filter(([, value]) => value));
    const url = new URL(location.href);
    url.hash = [id, pairs.toString()].filter(Boolean).join('&');
    return url.href;
  }

  constructor() {
    this.state = View.parse(location.hash);
    this.watchers = [];
    addEventListener('popstate', () => this.adopt(View.parse(location.hash)));
  }

  /** Calls `show` now, and whenever one of these keys changes. Watchers are called in the order in which they came. */
  watch(keys, show) {
    this.watchers.push({ keys, show });
    show();
  }

  /** Makes a step that Back undoes, or else amends the last one. */
  go(changes, { amends = false } = {}) {
    const state = { ...this.state, ...changes };
    const address = View.address(state);
    if (address !== location.href) history[amends ? 'replaceState' : 'pushState'](null, '', address);
    this.adopt(state);
  }

  /** Records what the page already shows. */
  note(changes) {
    Object.assign(this.state, changes);
    history.replaceState(null, '', View.address(this.state));
  }

  adopt(state) {
    const changed = View.keys.filter(key => state[key] !== this.state[key]);
    this.state = state;
    for (const { keys, show } of this.watchers) {
      if (keys.some(key => changed.includes(key))) show();
    }
  }
}

const view = new View();

/** A link that changes the view, and then goes to a section. */
function viewLink(classes, changes, sectionId, ...children) {
  const link = element(`a.${classes}`, { href: View.address({ search: view.state.search, ...changes }) }, children);
  link.onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    view.go(changes);
    reveal(byId(sectionId));
    focusOn(byId(sectionId));
  };
  return link;
}

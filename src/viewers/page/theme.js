// Light or dark: as the system says, until the reader chooses. That choice is no part of the view, which is sent to others.

function setUpTheme() {
  const key = 'backtrack-theme';
  const system = matchMedia('(prefers-color-scheme: dark)');
  const ofSystem = () => (system.matches ? 'dark' : 'light');
  const { dataset } = document.documentElement;
  // A browser may deny a page its storage. The choice then lasts until a reload.
  const withStorage = use => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  let chosen = withStorage(storage => storage.getItem(key));
  const apply = () => { dataset.theme = chosen ?? ofSystem(); };
  apply();
  system.onchange = apply;
  byId('theme').onclick = () => {
    const other = dataset.theme === 'dark' ? 'light' : 'dark';
    chosen = other === ofSystem() ? null : other;
    withStorage(storage => (chosen ? storage.setItem(key, chosen) : storage.removeItem(key)));
    apply();
  };
}

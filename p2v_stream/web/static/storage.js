// What the browser keeps for this server, across reloads and tabs.

const VERSION = 1;
const [PREFIX, SUFFIX] = [`p2v:${VERSION}:`, `:${new URL(".", location).pathname}`];

export const storedNames = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX) && key.endsWith(SUFFIX))
    .map((key) => key.slice(PREFIX.length, -SUFFIX.length));

export const read = (name) => JSON.parse(localStorage.getItem(PREFIX + name + SUFFIX));
export const forget = (name) => localStorage.removeItem(PREFIX + name + SUFFIX);

// A value that `listen` watches, whether this tab changes it or one `elsewhere` does.
export function stored(name, ifNone) {
  const changes = new EventTarget();
  let value = read(name) ?? ifNone;
  const reload = (elsewhere) => {
    value = read(name) ?? ifNone;
    changes.dispatchEvent(Object.assign(new Event("change"), { elsewhere }));
  };
  addEventListener("storage", ({ key }) => {
    if ([PREFIX + name + SUFFIX, null].includes(key)) reload(true);
  });
  return {
    get: () => value,
    set(next) {
      localStorage.setItem(PREFIX + name + SUFFIX, JSON.stringify(next));
      reload(false);
    },
    switchTo(other) {
      name = other;
      reload(true);
    },
    listen: (listener, signal) => changes.addEventListener("change", listener, { signal }),
  };
}

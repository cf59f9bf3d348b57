// What the browser keeps for this server, across reloads and tabs.

const VERSION = 1;
const keyOf = (name) => `p2v:${VERSION}:${name}:${new URL(".", location).pathname}`;

// A value that `listen` watches, whether this tab changes it or one `elsewhere` does.
export function stored(name, ifNone) {
  const [key, changes] = [keyOf(name), new EventTarget()];
  const read = () => JSON.parse(localStorage.getItem(key)) ?? ifNone;
  let value = read();
  const reload = (elsewhere) => {
    value = read();
    changes.dispatchEvent(Object.assign(new Event("change"), { elsewhere }));
  };
  addEventListener("storage", (event) => [key, null].includes(event.key) && reload(true));
  return {
    get: () => value,
    set(next) {
      localStorage.setItem(key, JSON.stringify(next));
      reload(false);
    },
    listen: (listener, signal) => changes.addEventListener("change", listener, { signal }),
  };
}

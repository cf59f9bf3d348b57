// What the browser keeps for this server, across reloads and tabs.

const VERSION = 1;
const keyOf = (name) => `p2v:${VERSION}:${name}:${new URL(".", location).pathname}`;

// A value that `listen` watches, whether this tab changes it or another does.
export function stored(name, ifNone) {
  const [key, changes] = [keyOf(name), new EventTarget()];
  const read = () => JSON.parse(localStorage.getItem(key)) ?? ifNone;
  let value = read();
  const reload = () => {
    value = read();
    changes.dispatchEvent(new Event("change"));
  };
  addEventListener("storage", (event) => [key, null].includes(event.key) && reload());
  return {
    get: () => value,
    set(next) {
      localStorage.setItem(key, JSON.stringify(next));
      reload();
    },
    listen: (listener, signal) => changes.addEventListener("change", listener, { signal }),
  };
}

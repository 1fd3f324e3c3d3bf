// The view that the page shows is all in its address, after the "#". So it can be sent, and Back and Forward work.
//
//   data     the dataset              where    RUN:OUTCOME, once for each condition
//   a, b     the two runs, by key     search   the text to find
//   show     how the two compare      page     of the list, from 1
//   tag      TAG: VALUE               open     an instance, once for each that is open
//   raw      1 for text as written    at       the section to scroll to

function currentView() {
  const address = location.hash.slice(1);
  // Without this script, the links at the top are plain anchors.
  return new URLSearchParams(address && !address.includes("=") ? { at: address } : address);
}

// Returns the address of the current view with some changes. A value may be a list, and an empty one is left out.
function addressWith(changes) {
  const view = currentView();
  for (const [key, values] of Object.entries({ at: "", ...changes })) {
    view.delete(key);
    for (const value of [values].flat()) if (value) view.append(key, value);
  }
  return `#${view}`;
}

function remember(changes, { replaces = false } = {}) {
  const address = addressWith(changes);
  if (replaces) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

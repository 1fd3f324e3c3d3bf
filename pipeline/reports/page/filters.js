// Finds the instances of a dataset that a view asks for. instances.py describes the index that it reads.

const isRight = (attempt) => attempt?.score >= 1;
const isWrong = (attempt) => attempt?.score != null && attempt.score < 1;
const bothScored = (a, b) => a?.score != null && b?.score != null;
const COMPARISONS = {
  "A and B differ": (a, b) => bothScored(a, b) && a.score !== b.score,
  "A is better": (a, b) => bothScored(a, b) && a.score > b.score,
  "B is better": (a, b) => bothScored(a, b) && a.score < b.score,
  "both miss": (a, b) => isWrong(a) && isWrong(b),
  "both are right": (a, b) => isRight(a) && isRight(b),
};

const searchable = new Map(); // the texts of each block that has been searched

function attemptOf(run, place) {
  if (!run?.attempts[place]) return null;
  const [block, score, answer] = run.attempts[place];
  return { block, score, answer };
}

// Returns each condition on an outcome that a view can have, by its form in the address.
function conditionsOf({ runs }) {
  const inOrder = (outcomes) => [...new Set(outcomes)].sort(new Intl.Collator("en", { numeric: true }).compare);
  const placesOf = (outcome) => runs.map((run) => new Set(run.outcomes[outcome]));
  const conditions = new Map();
  const add = (key, whose, outcome, places) => conditions.set(`${key}:${outcome}`, { whose, outcome, places });

  // That there are no errors and no unsure grades is worth seeing too.
  for (const outcome of inOrder(["error", "unsure grade", ...runs.flatMap((run) => Object.keys(run.outcomes))])) {
    add("any", "any run", outcome, new Set(placesOf(outcome).flatMap((places) => [...places])));
  }
  if (runs.length === 1) return conditions;
  for (const outcome of ["right", "wrong"].filter((name) => conditions.has(`any:${name}`))) {
    const [first, ...others] = placesOf(outcome);
    add("every", "every run", outcome, new Set([...first].filter((place) => others.every((set) => set.has(place)))));
  }
  for (const { key, name, outcomes } of runs) {
    for (const outcome of inOrder(Object.keys(outcomes))) add(key, name, outcome, new Set(outcomes[outcome]));
  }
  return conditions;
}

// Prompts are left out, since every instance would match their words.
function textOfParts(parts) {
  const searched = parts.filter(([kind]) => kind !== "prompt");
  return searched.map(([, , pieces, inner]) => `${sourceOf(pieces)}\n${textOfParts(inner)}`).join("");
}

async function textsOf(block) {
  if (!searchable.has(block)) {
    const entries = Object.entries(await unpacked(block).json());
    searchable.set(block, entries.map(([place, parts]) => [Number(place), textOfParts(parts).toLowerCase()]));
  }
  return searchable.get(block);
}

async function placesWith(words, { dataset, pair }, isStale) {
  const places = new Set([...dataset.ids.keys()].filter((place) => dataset.ids[place].toLowerCase().includes(words)));
  const attempts = pair.flatMap((run) => run.attempts.filter(Boolean));
  for (const block of new Set([...dataset.questions, ...attempts.map(([name]) => name)])) {
    if (isStale()) break;
    for (const [place, text] of await textsOf(block)) if (text.includes(words)) places.add(place);
  }
  return places;
}

// Returns the places of the instances that pass all the choice's filters. One whose id is the search comes first.
async function placesFor(choice, isStale) {
  const { dataset, pair, show, tag, where, search } = choice;
  const words = search.trim().toLowerCase();
  const required = where.map((key) => dataset.conditions.get(key).places);
  if (words) required.push(await placesWith(words, choice, isStale));

  let places = tag ? dataset.tags[tag] : [...dataset.ids.keys()];
  places = places.filter((place) => required.every((set) => set.has(place)));
  if (show) places = places.filter((place) => COMPARISONS[show](...pair.map((run) => attemptOf(run, place))));
  const isNamed = (place) => dataset.ids[place].toLowerCase() === words;
  return [...places.filter(isNamed), ...places.filter((place) => !isNamed(place))];
}

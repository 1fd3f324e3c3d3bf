// Keeps the controls and the list of instances in step with the address.
// A control changes only the address, and then everything is drawn from that.

const ROWS_A_PAGE = 20;
const NO_RUN = "none";
const form = byId("controls");

let datasets;
let choice; // what the address asks for, as `choiceOf` has read it
let shownPage;
let latestDrawing = 0;
let isTyping = false; // whether the latest change was to the search

// Returns what a view asks for. Whatever it names that this report lacks is listed in `unknown`, and left out.
function choiceOf(view) {
  const unknown = [];
  function known(key, values) {
    unknown.push(...view.getAll(key).filter((value) => !values.includes(value)));
    return view.getAll(key).filter((value) => values.includes(value));
  }
  const [name] = known("data", datasets.map((one) => one.dataset));
  const dataset = datasets.find((one) => one.dataset === name) ?? datasets[0];
  const keys = dataset.runs.map((run) => run.key);
  const [a = dataset.pair[0]] = known("a", keys);
  const [b = dataset.pair[1] ?? NO_RUN] = known("b", [...keys, NO_RUN]);
  return {
    dataset,
    a,
    b,
    pair: [a, b].map((key) => dataset.runs[keys.indexOf(key)]).filter(Boolean),
    show: known("show", Object.keys(COMPARISONS))[0] ?? "",
    tag: known("tag", Object.keys(dataset.tags))[0] ?? "",
    where: known("where", [...dataset.conditions.keys()]),
    open: known("open", dataset.names),
    search: view.get("search") ?? "",
    page: parseInt(view.get("page")) || null,
    raw: view.has("raw"),
    unknown,
  };
}

// An id comes again where runs were on different draws of the data. The second is then named "ID (2)".
function namesOf(ids) {
  const counts = new Map();
  return ids.map((id) => {
    counts.set(id, (counts.get(id) ?? 0) + 1);
    return counts.get(id) > 1 ? `${id} (${counts.get(id)})` : id;
  });
}

// Every address names its dataset and runs, since a later report may begin with others.
function note(changes, options) {
  remember({ data: choice.dataset.dataset, a: choice.a, b: choice.b, ...changes }, options);
  choice = choiceOf(currentView());
  isTyping = "search" in changes;
  linkSections();
}

function change(changes, options) {
  note({ page: "", open: "", ...changes }, options);
  return draw();
}

function offer(select, options, value) {
  select.replaceChildren(...options.map(([key, name]) => new Option(name, key)));
  select.value = value;
  select.parentElement.hidden = options.length < 2;
}

function drawControls() {
  const { dataset } = choice;
  const asOptions = (names) => names.map((name) => [name, name]);
  const runs = dataset.runs.map((run) => [run.key, run.name]);
  const canCompare = choice.show || (choice.pair.length === 2 && dataset.isScored);
  offer(form.data, asOptions(datasets.map((one) => one.dataset)), dataset.dataset);
  offer(form.a, runs, choice.a);
  offer(form.b, runs.length > 1 ? [...runs, [NO_RUN, NO_RUN]] : [], choice.b);
  offer(form.show, [["", "all"], ...asOptions(canCompare ? Object.keys(COMPARISONS) : [])], choice.show);
  offer(form.tag, [["", "any"], ...asOptions(Object.keys(dataset.tags))], choice.tag);
  if (form.search.value !== choice.search) form.search.value = choice.search;
  form.raw.checked = choice.raw;
  drawConditions();
  byId("unknown").hidden = !choice.unknown.length;
  byId("unknown").textContent = `The address names what this report lacks: ${choice.unknown.join(", ")}`;
}

function drawConditions() {
  const { conditions } = choice.dataset;
  const groups = new Map();
  for (const [key, { whose, outcome, places }] of conditions) {
    if (!groups.has(whose)) groups.set(whose, Object.assign(element("optgroup"), { label: whose }));
    groups.get(whose).append(new Option(`${outcome} (${places.size.toLocaleString("en")})`, key));
  }
  form.where.replaceChildren(new Option("add a condition", ""), ...groups.values());

  const buttons = choice.where.map((key) => {
    const { whose, outcome } = conditions.get(key);
    const button = element("button", "", `${whose}: ${outcome} ×`);
    button.title = "Remove this condition";
    button.addEventListener("click", () => change({ where: choice.where.filter((other) => other !== key) }));
    return button;
  });
  byId("conditions").replaceChildren(...buttons);
}

function linkSections() {
  for (const link of document.querySelectorAll("a[data-at]")) link.href = addressWith({ at: link.dataset.at });
}

// Returns the page that was asked for, or else the one with the open instance.
function pageAmong(places) {
  const opened = places.indexOf(choice.dataset.names.indexOf(choice.open[0]));
  const page = choice.page ?? Math.floor(opened / ROWS_A_PAGE) + 1;
  return Math.max(1, Math.min(page, Math.ceil(places.length / ROWS_A_PAGE)));
}

async function lineOf(place, question) {
  const name = choice.dataset.names[place];
  const { details, fill } = instanceOf(choice, place, question);
  details.open = choice.open.includes(name);
  details.addEventListener("toggle", () => {
    if (details.open) fill();
    // Drawing an open instance toggles it too, and is no step of the reader's.
    if (!details.isConnected || details.open === choice.open.includes(name)) return;
    const others = choice.open.filter((other) => other !== name);
    note({ page: shownPage > 1 ? shownPage : "", open: details.open ? [...others, name] : others });
  });
  if (details.open) await fill();
  return details;
}

// Returns the parts of each of these questions. A block that several share is unpacked once.
async function questionsOf({ questions }, places) {
  const blocks = {};
  for (const place of places) blocks[questions[place]] ??= await unpacked(questions[place]).json();
  return places.map((place) => blocks[questions[place]][place]);
}

async function draw() {
  const drawing = ++latestDrawing;
  const isStale = () => drawing !== latestDrawing;
  drawControls();
  byId("count").textContent = "Searching...";
  const places = await placesFor(choice, isStale);
  if (isStale()) return;
  const page = pageAmong(places);
  const start = (page - 1) * ROWS_A_PAGE;
  const shown = places.slice(start, start + ROWS_A_PAGE);
  const questions = await questionsOf(choice.dataset, shown);
  if (isStale()) return;
  const lines = await Promise.all(shown.map((place, row) => lineOf(place, questions[row])));
  if (isStale()) return;

  shownPage = page;
  byId("list").replaceChildren(...lines);
  byId("list").classList.toggle("raw", choice.raw);
  const count = `${start + 1} to ${start + lines.length} of ${places.length.toLocaleString("en")}`;
  byId("count").textContent = places.length ? count : "No instance matches.";
  byId("pages").hidden = places.length <= ROWS_A_PAGE;
  byId("earlier").disabled = page === 1;
  byId("later").disabled = start + ROWS_A_PAGE >= places.length;
  byId("earlier").value = page - 1;
  byId("later").value = page + 1;
}

// Draws the view of an address that was opened, or gone back to, and scrolls to what it is about.
async function follow() {
  const view = currentView();
  choice = choiceOf(view);
  isTyping = false;
  linkSections();
  await draw();
  if (view.has("at")) return byId(view.get("at"))?.scrollIntoView();
  const subject = document.querySelector(".case[open]") ?? byId("instances");
  const { top, bottom } = subject.getBoundingClientRect();
  if (location.hash.length > 1 && (top > innerHeight / 2 || bottom < 0)) subject.scrollIntoView();
}

function onInput({ target: { name, value, checked } }) {
  if (name === "data") change({ data: value, a: "", b: "", show: "", tag: "", where: "" });
  else if (name === "where") change({ where: [...new Set([...choice.where, value])] });
  else if (name === "raw") change({ raw: checked ? 1 : "", page: choice.page, open: choice.open });
  // Typing a word is one step back, and not one for each letter.
  else if (name === "search") change({ search: value }, { replaces: isTyping });
  else change({ [name]: value });
}

async function start() {
  offerDownloads();
  datasets = await unpacked("index").json();
  for (const dataset of datasets) {
    dataset.names = namesOf(dataset.ids);
    dataset.conditions = conditionsOf(dataset);
    dataset.isScored = dataset.conditions.has("any:right") || dataset.conditions.has("any:wrong");
  }
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", onInput);
  for (const button of [byId("earlier"), byId("later")]) {
    button.addEventListener("click", () => change({ page: button.value }).then(() => byId("count").scrollIntoView()));
  }
  addEventListener("hashchange", follow);
  await follow();
}

start();

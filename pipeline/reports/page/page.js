// The list of instances. instances.py writes the blocks that it reads; only their `html` is ever taken as markup.
"use strict";

const ROWS_A_PAGE = 20;
const form = document.getElementById("controls");
const byId = (id) => document.getElementById(id);

const isRight = (outcome) => outcome?.score >= 1;
const isWrong = (outcome) => outcome?.score != null && outcome.score < 1;
const bothScored = (a, b) => a?.score != null && b?.score != null;
const FILTERS = {
  "all": () => true,
  "A and B differ": (a, b) => bothScored(a, b) && a.score !== b.score,
  "A is better": (a, b) => bothScored(a, b) && a.score > b.score,
  "B is better": (a, b) => bothScored(a, b) && a.score < b.score,
  "both miss": (a, b) => isWrong(a) && isWrong(b),
  "both are right": (a, b) => isRight(a) && isRight(b),
  "A misses": (a) => isWrong(a),
  "A is right": (a) => isRight(a),
  "no usable answer": (a, b) => a?.failed || b?.failed,
  "unsure verdict": (a, b) => a?.unsure || b?.unsure,
};

let datasets, found = [], page = 0, latest = 0;
const searchable = new Map();

async function unpack(name) {
  const packed = atob(byId(name).textContent), bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const dataset = () => datasets[form.data.value];
const chosenRuns = () => [form.first, form.second].map((choice) => dataset().runs[choice.value]).filter(Boolean);

function outcomeOf(run, place) {
  if (!run?.outcomes[place]) return null;
  const [block, score, answer, failed, unsure, error] = run.outcomes[place];
  return { block, score, answer, failed, unsure, error };
}

// Prompts are left out, since every instance would match their words.
async function textsOf(block) {
  const texts = Object.entries(await unpack(block)).map(([place, parts]) => [
    Number(place),
    parts.map(([kind, , text]) => (kind === "prompt" ? "" : text)).join("\n").toLowerCase(),
  ]);
  searchable.set(block, texts);
  return texts;
}

async function placesWith(words, isStale) {
  const { ids, questions } = dataset(), places = new Set([...ids.keys()].filter((place) => ids[place].toLowerCase().includes(words)));
  const blocks = new Set([...questions, ...chosenRuns().flatMap((run) => run.outcomes.map((outcome) => outcome?.[0]))]);
  blocks.delete(undefined);
  for (const block of blocks) {
    if (isStale()) break;
    for (const [place, text] of searchable.get(block) ?? (await textsOf(block))) if (text.includes(words)) places.add(place);
  }
  return places;
}

async function filter() {
  const turn = ++latest, words = form.search.value.trim().toLowerCase(), { ids, tags } = dataset();
  byId("count").textContent = "Searching...";
  const matching = words && (await placesWith(words, () => turn !== latest));
  if (turn !== latest) return;
  const [first, second] = chosenRuns(), keeps = FILTERS[form.outcome.value];
  found = (tags[form.tag.value] ?? [...ids.keys()]).filter(
    (place) => (!words || matching.has(place)) && keeps(outcomeOf(first, place), outcomeOf(second, place)),
  );
  found.sort((one, other) => (ids[other].toLowerCase() === words) - (ids[one].toLowerCase() === words));
  await showPage(0);
}

async function showPage(number) {
  const turn = ++latest, start = number * ROWS_A_PAGE, places = found.slice(start, start + ROWS_A_PAGE);
  const { questions } = dataset(), names = [...new Set(places.map((place) => questions[place]))];
  const blocks = await Promise.all(names.map(unpack));
  if (turn !== latest) return;
  page = number;
  byId("list").replaceChildren(...places.map((place) => caseOf(place, blocks[names.indexOf(questions[place])][place])));
  byId("count").textContent = found.length
    ? `${start + 1} to ${start + places.length} of ${found.length.toLocaleString("en")}`
    : "No instance matches.";
  byId("pages").hidden = found.length <= ROWS_A_PAGE;
  byId("earlier").disabled = !page;
  byId("later").disabled = start + ROWS_A_PAGE >= found.length;
}

function verdictOf(outcome) {
  if (!outcome) return ["", "not run"];
  // Without a gold answer, there is an answer but no score.
  if (outcome.score == null) return ["", outcome.error ? "error" : ""];
  return outcome.score === 1 ? ["right", "✓"] : outcome.score === 0 ? ["wrong", "✗"] : ["", Number(outcome.score.toPrecision(3)) + ":"];
}

function caseOf(place, question) {
  const runs = chosenRuns(), gist = textOf(question[0]);
  gist.className = "gist";
  const badges = runs.map((run, side) => {
    const outcome = outcomeOf(run, place), [style, sign] = verdictOf(outcome);
    return element("span", `badge ${style}`, `${"AB"[side]} ${sign} ${outcome?.answer ?? ""}`);
  });
  const made = element("details", "case", element("summary", "", element("span", "id", dataset().ids[place]), gist, ...badges));
  const open = async () => {
    const sides = await Promise.all(runs.map((run, side) => sideOf(run, place, "AB"[side])));
    made.append(element("div", "body", ...question.map(partOf), element("div", "sides", ...sides)));
  };
  made.addEventListener("toggle", open, { once: true });
  return made;
}

async function sideOf(run, place, letter) {
  const outcome = outcomeOf(run, place), [style, sign] = verdictOf(outcome);
  const parts = outcome ? (await unpack(outcome.block))[place] : [];
  return element("section", "", element("h3", style || "badge", `${letter} ${sign} ${run.name}`), ...parts.map(partOf));
}

function partOf(part) {
  const [kind, label] = part, folds = kind === "prompt" || kind === "thinking";
  return element(folds ? "details" : "div", kind, element(folds ? "summary" : "div", "label", label), textOf(part));
}

function textOf([, , text, html]) {
  const written = element("div", "plain", text);
  return element("div", "", ...(html ? [Object.assign(element("div", "text"), { innerHTML: html })] : []), written);
}

function offer(choice, options) {
  choice.replaceChildren(...options.map(([value, name]) => new Option(name, value)));
  choice.parentElement.hidden = options.length < 2;
}

function chooseDataset() {
  const { runs, tags, pair } = dataset(), named = runs.map((run, number) => [number, run.name]);
  offer(form.first, named);
  offer(form.second, [...named, [-1, "none"]]);
  offer(form.tag, [["", "any"], ...Object.keys(tags).map((name) => [name, name])]);
  [form.first.value, form.second.value] = pair;
}

async function start() {
  datasets = await unpack("index");
  offer(form.data, datasets.map((one, number) => [number, one.dataset]));
  offer(form.outcome, Object.keys(FILTERS).map((name) => [name, name]));
  chooseDataset();
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    if (event.target === form.raw) return byId("list").classList.toggle("raw", form.raw.checked);
    if (event.target === form.data) chooseDataset();
    filter();
  });
  for (const [button, step] of [["earlier", -1], ["later", 1]]) {
    byId(button).addEventListener("click", () => showPage(page + step).then(() => byId("count").scrollIntoView()));
  }
  await filter();
}

start();

// Shows an instance: as a line of the list and, once it is opened, with the attempts of two runs side by side.

const FOLDED_PARTS = ["prompt", "thinking"];

// Returns an attempt's class in the style sheet, and its sign.
function gradeOf(attempt) {
  if (!attempt) return ["", "not run"];
  // An error has no score, and nor has an answer to a question without a gold one.
  if (attempt.score == null) return ["", ""];
  if (attempt.score === 1) return ["right", "✓"];
  if (attempt.score === 0) return ["wrong", "✗"];
  return ["", `${Number(attempt.score.toPrecision(3))}:`];
}

// `question` has the parts of the question. `fill` adds the rest, which is only unpacked then.
function instanceOf({ dataset, pair, raw }, place, question) {
  const [, , pieces] = question[0];
  const badges = pair.map((run, side) => {
    const attempt = attemptOf(run, place);
    const [style, sign] = gradeOf(attempt);
    return element("span", `badge ${style}`, `${"AB"[side]} ${sign} `, plain(attempt?.answer ?? ""));
  });
  const id = element("span", "id", plain(dataset.ids[place]));
  const details = element("details", "case", element("summary", "", id, gistOf(pieces, raw), ...badges));

  let filling;
  async function addBody() {
    const sides = await Promise.all(pair.map((run, side) => sideOf(run, place, "AB"[side], raw)));
    const asked = question.map((part) => partOf(part, raw));
    details.append(element("div", "body", ...asked, element("div", "sides", ...sides)));
  }
  return { details, fill: () => (filling ??= addBody()) };
}

// The start of a question, in which only formulas are typeset.
function gistOf(pieces, raw) {
  const isFormula = (piece) => typeof piece !== "string" && piece[0] === "formula" && !raw;
  const start = pieces.slice(0, 30).map((piece) => (isFormula(piece) ? piece : sourceOf([piece]).slice(0, 1000)));
  return element("div", "gist", typeset(start));
}

async function sideOf(run, place, letter, raw) {
  const attempt = attemptOf(run, place);
  const [style, sign] = gradeOf(attempt);
  const parts = attempt ? (await unpacked(attempt.block).json())[place] : [];
  const heading = element("h3", style || "ungraded", `${letter} ${sign} ${run.name}`);
  return element("section", "", heading, ...parts.map((part) => partOf(part, raw)));
}

function partOf([kind, label, pieces, parts], raw) {
  const folds = FOLDED_PARTS.includes(kind);
  const made = element(folds ? "details" : "div", kind);
  if (label) made.append(element(folds ? "summary" : "div", "label", plain(label)));
  if (pieces.length) {
    const text = raw ? plain(sourceOf(pieces)) : typeset(pieces, { hasEmphasis: kind === "reply" });
    made.append(element("div", "text", text));
  }
  made.append(...parts.map((part) => partOf(part, raw)));
  return made;
}

// Shows the pieces that typeset.py has cut a text into. Only MathML is ever taken as markup.

// Characters that would be invisible, or would reorder those around them.
const CONTROL =
  /(?<control>[\0-\x08\v\f\x0e-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff]|\r(?!\n|$))/g;
// A reply's headings and **bold text** are bold, and keep their signs. The powers in x**2 + y**2 are not.
const EMPHASIS = /(?<bold>^#{2,6} .*|(?<![\w*)\]])\*\*[^\s*].{0,400}?(?<![\s*])\*\*(?![\w*(]))/gm;
const KEYWORDS = `and as assert break class continue def elif else except False finally for from if import in is lambda
  None not or pass raise return True try while with yield`.split(/\s+/);
const PYTHON = new RegExp(
  [
    /(?<comment>#.*|^ *```.*)/.source,
    /(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/.source,
    `\\b(?<keyword>${KEYWORDS.join("|")})\\b`,
  ].join("|"),
  "gm",
);
const OTHER_LANGUAGE = /^`+ *(?!py|`)\w/i;

const TEX_TEXT = /\\(?:text|mbox|operatorname)\w*\s*\{[^{}]*\}/g;
const TEX_SYNTAX = /\\begin\{array\}\s*\{[^{}]*\}|\\(?:begin|end)\{[\w*]*\}|\\(?:left|right)\.|\\[A-Za-z]+|\\[^]/g;
// LaTeX would run these words or numbers together, or read "~5" as a space and a 5.
const TEX_HIDES = new RegExp(
  [
    /[a-z]{3}\s+[A-Za-z\d]|[A-Za-z\d]\s+[A-Za-z][a-z]{2}/.source,
    /\s(?:at|if|in|is|of|or|to)\s/.source,
    /(?<![_^])\d\s+\d/.source,
    /(?:^|[\s$(=])~\d/.source,
  ].join("|"),
);
// It would drop the braces of a set, as in S = {1, 2}, and all of a phantom.
const TEX_DROPS = /[=$({\s]\{[^\\]*?[^{\\],[^\\]*?\}|\\[hv]?phantom/;
const TYPESET_SIGNS = { "−": "-", "∗": "*", "′": "'", "’": "'", "∣": "|", "∶": ":" };
const LONGEST_UNBROKEN_FORMULA = 40; // characters

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Returns the text, with each match in a span that has the name of the pattern's group as its class.
function marked(text, pattern, shown = (part) => part) {
  const nodes = document.createDocumentFragment();
  let copiedTo = 0;
  for (const match of text.matchAll(pattern)) {
    const name = Object.keys(match.groups).find((group) => match.groups[group]);
    nodes.append(shown(text.slice(copiedTo, match.index)), element("span", name, shown(match[0])));
    copiedTo = match.index + match[0].length;
  }
  nodes.append(shown(text.slice(copiedTo)));
  return nodes;
}

// Returns the text as it is, with each control character under its number.
function plain(text) {
  const nodes = marked(text, CONTROL);
  for (const control of nodes.querySelectorAll(".control")) {
    control.dataset.code = control.textContent.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  }
  return nodes;
}

const sourceOf = (pieces) => pieces.map((piece) => (typeof piece === "string" ? piece : piece[1])).join("");

function typeset(pieces, { hasEmphasis = false } = {}) {
  const nodes = document.createDocumentFragment();
  for (const piece of pieces) {
    if (typeof piece !== "string") nodes.append(special(...piece));
    else nodes.append(hasEmphasis ? marked(piece, EMPHASIS, plain) : plain(piece));
  }
  return nodes;
}

function special(kind, source, form) {
  if (kind === "formula") return formula(source, form);
  if (kind === "table") return table(form);
  const isPython = kind === "code" && !OTHER_LANGUAGE.test(source);
  return element("span", kind, isPython ? marked(source, PYTHON, plain) : plain(source));
}

function table(rows) {
  const made = element("table");
  rows.forEach((cells, number) => {
    const row = made.insertRow();
    for (const cell of cells) row.append(element(number ? "td" : "th", "", typeset(cell)));
  });
  return element("span", "table", made);
}

function formula(source, mathml) {
  const math = Object.assign(element("span"), { innerHTML: mathml }).firstChild;
  if (!showsAllOf(source, math.textContent)) return plain(source);
  const isDisplay = math.getAttribute("display") === "block";
  math.removeAttribute("display");
  math.setAttribute("displaystyle", isDisplay);
  const stretches = source.length > LONGEST_UNBROKEN_FORMULA ? brokenBeforeSigns(math) : [math];
  const made = element("span", isDisplay ? "formula display" : "formula");
  made.append(...stretches.map((stretch) => element("span", "stretch", stretch)));
  made.title = source;
  return made;
}

// Tells whether a typeset formula has every letter, digit and sign of its source, other than LaTeX's own.
function showsAllOf(source, shown) {
  const outsideText = source.replace(TEX_TEXT, "{}").replace(TEX_SYNTAX, "{}");
  if (TEX_HIDES.test(outsideText) || TEX_DROPS.test(source) || source.search(CONTROL) >= 0) return false;
  const characters = (text) => [...text.normalize("NFKD")].map((one) => TYPESET_SIGNS[one] ?? one);
  const unused = characters(shown);
  return characters(source.replace(TEX_SYNTAX, "").replace(/[\s{}[\]^_&$~]/g, "")).every((character) => {
    const place = unused.indexOf(character);
    return place >= 0 && unused.splice(place, 1);
  });
}

// Browsers never wrap a formula, so a long one becomes several, between which a line can break.
function brokenBeforeSigns(math) {
  const stretches = [math];
  for (const child of [...math.children].slice(1)) {
    if (child.localName === "mo" && /^[=≈+−×]$/.test(child.textContent) && !child.hasAttribute("lspace")) {
      stretches.push(math.cloneNode());
      child.setAttribute("form", "infix");
    }
    stretches.at(-1).append(child);
  }
  return stretches;
}

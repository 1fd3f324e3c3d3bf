// Opens the blocks that blocks.py has packed into the page, and hands the reader those that are files.
"use strict";

const byId = (id) => document.getElementById(id);

function unpacked(name) {
  const packed = atob(byId(name).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
}

async function save(block, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await unpacked(block).blob());
  link.download = fileName;
  link.click();
}

async function copy(block, button) {
  try {
    await navigator.clipboard.writeText(await unpacked(block).text());
    button.textContent = "Copied";
  } catch {
    button.textContent = "Not allowed here: take the CSV";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

function offerDownloads() {
  for (const button of document.querySelectorAll("button[data-block]")) {
    const { block, file } = button.dataset;
    button.addEventListener("click", () => (file ? save(block, file) : copy(block, button)));
    button.parentElement.hidden = false;
  }
}

// Text from the server is only ever set as textContent or value.
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const tell = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const itemBoxes = () => all("#items input");
let began = null;
let lastTicked = null;

function showFault(name, text) {
  const place = byId(`${name}-fault`);
  place.textContent = text;
  if (!text) return;
  const fold = place.closest("details");
  if (fold) fold.open = true;
  if (name !== "pattern") place.scrollIntoView({ block: "center" });
}

function scrollToItem(box) {
  if (box) box.closest(".shiny-options-group").scrollTop = box.closest(".checkbox").offsetTop - 30;
}

$("#items").on("shiny:updateinput", () => {
  setTimeout(() => scrollToItem(itemBoxes().find((box) => box.checked)), 200);
});

Shiny.addCustomMessageHandler("faults", (faults) => {
  for (const place of all(".fault")) {
    const name = place.id.replace(/-fault$/, "");
    showFault(name, faults[name] ?? "");
  }
});

Shiny.addCustomMessageHandler("state", ({ holds, doing, files }) => {
  const wasBusy = began !== null;
  began = doing ? (began ?? Date.now()) : null;
  byId("progress").hidden = !doing;
  byId("doing").textContent = doing;
  byId("check").disabled = byId("run").disabled = Boolean(doing);
  for (const part of all("[data-needs]")) {
    const appears = part.hidden && holds[part.dataset.needs];
    part.hidden = !holds[part.dataset.needs];
    if (appears && wasBusy && ["checked", "finished"].includes(part.dataset.needs)) {
      part.scrollIntoView();
    }
  }
  for (const [name, file] of Object.entries(files)) {
    const upload = byId(name).closest(".upload");
    upload.classList.toggle("has-file", Boolean(file));
    upload.querySelector("input[type=text]").value = file ?? "";
  }
});

setInterval(() => {
  byId("elapsed").textContent = began ? `${Math.floor((Date.now() - began) / 1000)} s` : "";
}, 250);

// Before Shiny starts an upload: refuse a file that is too large, or let go of the one before.
document.addEventListener("change", (event) => {
  const input = event.target;
  if (input.type !== "file" || !input.files.length) return;
  const { limit, tooLarge } = input.closest(".upload").dataset;
  if (input.files[0].size > Number(limit)) {
    event.stopPropagation();
    input.value = "";
    showFault(input.id, tooLarge);
  } else {
    showFault(input.id, "");
    tell("remove", input.id);
  }
}, true);

document.addEventListener("click", (event) => {
  const target = event.target;
  const { tick, remove, design, copy } = target.dataset;
  if (target.matches("#items input")) {
    const boxes = itemBoxes();
    const ends = [boxes.indexOf(lastTicked), boxes.indexOf(target)].sort((a, b) => a - b);
    if (event.shiftKey && ends[0] >= 0) {
      for (const box of boxes.slice(ends[0], ends[1] + 1)) box.checked = target.checked;
    }
    lastTicked = target;
    tell("ticked_by_hand", true);
  } else if (tick) {
    const names = new Set(JSON.parse(tick));
    for (const box of itemBoxes()) box.checked = names.size > 0 && (box.checked || names.has(box.value));
    scrollToItem(itemBoxes().find((box) => names.has(box.value)));
    $("#items").trigger("change");
    tell("ticked_by_hand", true);
  } else if (remove) {
    tell("remove", remove);
  } else if (design) {
    $("#design").val(design).trigger("change");
    byId("design").closest("details").open = true;
  } else if (copy) {
    navigator.clipboard.writeText(byId(copy).textContent).then(() => target.classList.add("copied"));
  }
});

$(document).on("shiny:disconnected", () => {
  document.querySelector("main").hidden = byId("progress").hidden = true;
  byId("ended").hidden = false;
});

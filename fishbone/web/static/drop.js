// Sends dropped or chosen files, and says why a download failed. Gradio provides `element` and `trigger`.
const add = (name, properties) => document.body.appendChild(Object.assign(document.createElement(name), properties));
const cover = add("div", { id: "fb-cover", hidden: true, textContent: "松开鼠标，把文件拷入工作空间" });
const notice = add("div", { id: "fb-transfer", hidden: true, role: "status", onclick: () => (notice.hidden = true) });
let fading;
function say(message, style = "", seconds = 0) {
  Object.assign(notice, { textContent: message, className: style, hidden: false });
  clearTimeout(fading);
  if (seconds) fading = setTimeout(() => (notice.hidden = true), seconds * 1000);
}

// What systems and open programs leave beside the data. ArcGIS's locks cannot even be read.
const isLitter = (name) => /^(\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$)|\.lock$/i.test(name);

// Pairs of path and file, for everything at or below an entry.
async function filesAt(entry) {
  if (isLitter(entry.name)) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((got, failed) => entry.file(got, failed))]];
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const some = await new Promise((got, failed) => reader.readEntries(got, failed)); // a hundred at a time
    if (!some.length) return found.flat();
    for (const inner of some) found.push(await filesAt(inner));
  }
}

const named = (files) =>
  [...files].map((file) => [file.webkitRelativePath || file.name, file]).filter(([path]) => !path.split("/").some(isLitter));

// Unlike fetch, this reports progress.
const post = (address, parts, onprogress) =>
  new Promise((done, failed) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.upload.onprogress = onprogress;
    request.onload = () => (request.status === 200 ? done : failed)(request.responseText);
    request.onerror = failed;
    request.send(new Blob(parts));
  });

async function send(gathering) {
  try {
    say("正在查看文件…");
    const files = await gathering;
    const manifest = `${JSON.stringify(files.map(([path, file]) => [path, file.size]))}\n`;
    await post("/fb/upload?only_check=1", [manifest]);
    const progress = ({ loaded, total }) =>
      say(loaded < total ? `正在拷入… ${Math.floor((100 * loaded) / total)}%` : "正在检查数据…");
    say(await post("/fb/upload", [manifest, ...files.map(([, file]) => file)], progress), "done", 6);
    trigger("click", { act: "arrived" });
  } catch (problem) {
    const unknown = "文件没有传完。请确认它没有被别的程序占用、磁盘还有空间、小鱼骨还在运行，再试一次。";
    say(`${typeof problem === "string" ? problem : unknown}（点击关闭）`, "problem");
  }
}

let queue = Promise.resolve();
const sendInTurn = (gathering) => (queue = queue.then(() => send(gathering)));

for (const kind of ["files", "folder"]) {
  const input = add("input", { id: `fb-choose-${kind}`, type: "file", hidden: true, multiple: true });
  input.webkitdirectory = kind === "folder";
  input.onchange = () => {
    if (input.files.length) sendInTurn(named(input.files));
    input.value = "";
  };
  element.addEventListener("click", ({ target }) => target.dataset.choose === kind && input.click());
}

// The map is a frame with events of its own. Without these, the browser would leave the page to open the file.
function acceptDrops(view) {
  const on = (type, handle) =>
    view.addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && handle(event), true);
  for (const type of ["dragenter", "dragover"]) on(type, (event) => (event.preventDefault(), (cover.hidden = false)));
  on("drop", (event) => {
    if (event.defaultPrevented) return; // a frame can come to be listened to twice
    event.preventDefault();
    cover.hidden = true;
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    sendInTurn(entries.length ? Promise.all(entries.map(filesAt)).then((all) => all.flat()) : named(event.dataTransfer.files));
  });
}
cover.ondragleave = cover.onpointermove = () => (cover.hidden = true);
for (const view of [window, ...Array.from(window.frames)]) acceptDrops(view);
document.addEventListener("load", ({ target }) => target.contentWindow && acceptDrops(target.contentWindow), true);

// Downloads go to a hidden frame. A file never loads in it; the text of a refusal does.
const frame = add("iframe", { name: "fb-download", hidden: true });
frame.onload = () => {
  const refusal = frame.contentDocument?.body.textContent;
  if (refusal) say(`${refusal}（点击关闭）`, "problem");
};
const onDownload = (event) => {
  if (!event.target.closest?.(".fb-download")) return;
  event.stopPropagation(); // a link may be in a row that acts on clicks
  say("正在准备下载，数据大时要等一会儿…", "", 3);
};
document.addEventListener("click", onDownload, true);

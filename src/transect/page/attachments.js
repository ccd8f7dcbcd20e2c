// Shows the files that attachments.py embedded.

/** A task's attachments: each has a link that saves it, and an image or a sheet's text is shown as well. */
function attachmentList(attachments) {
  return attachments?.length > 0 && el("div.attachments", attachments.map(attachmentFigure));
}

function attachmentFigure({ name, size, isImage, file }) {
  const kilobytes = ` · ${Math.ceil(size / 1024).toLocaleString("en")} KB`;
  const figure = el("figure", el("figcaption", userText(name), kilobytes, !file && " · left out of this file, to keep it small"));
  loadRecord(file).then((content) => {
    if (!content) return;
    const link = el("a", { href: content.url, download: name.split("/").at(-1), title: "Save this file" }, userText(name));
    const enlarge = (event) => event.target.classList.toggle("enlarged");
    fill(
      figure,
      el("figcaption", link, kilobytes),
      isImage && el("img", { src: content.url, alt: `The attachment ${name}`, onclick: enlarge }),
      content.text && el("pre", { tabindex: 0, lang: languageOf(content.text) }, content.text, content.clipped && "\n… Save the file to read the rest."),
    );
  });
  return figure;
}

// How Typst draws each kind of block in grader/student/pdf/blocks.py. report.tex.j2 does the same for TeX.
#let content = json("content.json")
#let accent = rgb("#0B5394")

#set document(title: content.title)
#set page(paper: "us-letter", margin: 1in, numbering: "1")
#set text(font: "New Computer Modern", size: 11pt, lang: content.language)
#set par(justify: true, spacing: 1.1em)
#set heading(numbering: "1.1 ")
#set table(stroke: none, inset: (x: 4pt, y: 3pt))
#show heading: set block(above: 1.5em, below: 0.9em)
#show heading.where(level: 1): set text(fill: accent, size: 14.4pt)
#show heading.where(level: 2): set text(size: 12pt)
#show link: set text(fill: accent)
#show raw.where(block: true): set par(justify: false)
#show raw.where(block: true): it => block(breakable: it.lines.len() > 15, it)
#show figure: set block(spacing: 1.6em)
#show figure.caption: it => align(left, text(10pt)[*#it.supplement #context it.counter.display():* #it.body])
#show figure.where(kind: table): set figure.caption(position: top)
// Without this, a very long word would run off the page.
#show regex("\\S{60,}"): word => word.text.clusters().map(box).join()
#show: body => content.unshown.pairs().fold(body, (rest, (character, instead)) => {
  show character: if instead.len() > 4 { raw(instead) } else { instead }
  rest
})

// Shrinks what would run off the page.
#let fitted(body) = layout(space => {
  let (width, height) = measure(body)
  let share = calc.min(space.width / calc.max(width, 1pt), 0.95 * space.height / calc.max(height, 1pt))
  if share < 1 { scale(share * 100%, reflow: true, box(width: space.width / share, body)) } else { body }
})
#show math.equation.where(block: true): fitted

#let grid-of(it) = {
  set text(9pt)
  set par(justify: false, leading: 0.4em)
  let entry(it, anchor) = table.cell(
    colspan: it.span,
    align: (l: left, m: left, c: center, r: right).at(it.side) + anchor,
    inset: (left: if it.side == "m" { -1.5pt } else { 4pt }, right: 4pt, y: 3pt),
    text(weight: if it.bold { "bold" } else { "regular" }, [#it.lines.join(linebreak())]),
  )
  let groups = it.groups.enumerate().map(((n, rows)) => rows.flatten().map(e => entry(e, if n == 0 { bottom } else { top })))
  table(
    columns: it.groups.first().first().map(entry => entry.span).sum(),
    table.hline(stroke: 0.8pt),
    ..groups.intersperse(table.hline(stroke: 0.4pt)).flatten(),
    table.hline(stroke: 0.8pt),
  )
}

#let draw = (
  new_page: it => pagebreak(weak: true),
  section: it => heading(it.text),
  subsection: it => heading(level: 2, it.text),
  paragraph: it => par(it.text),
  note: it => par(justify: false, text(10pt)[*#it.lead* #it.text]),
  question: it => block(sticky: true, text(10pt, style: "italic", fill: luma(30%), include it.file + ".typ")),
  answer: it => include it.file + ".typ",
  body: it => {
    show table: it => align(center, block(breakable: it.children.len() > 100, it))
    include it.file + ".typ"
  },
  plot: it => figure(image(it.file, width: 100%), caption: it.caption),
  table: it => if it.caption == "" { align(center, block(breakable: false, fitted(grid-of(it)))) } else {
    figure(fitted(grid-of(it)), kind: table, caption: it.caption)
  },
  code: it => {
    block(sticky: true, above: 1.5em, strong(raw(it.name)))
    text(8.4pt, raw(it.text, lang: "python", block: true))
  },
)

#for name in content.attachments { pdf.attach(name, mime-type: "application/zip") }
#align(center, {
  set par(justify: false, spacing: 0.8em)
  par(smallcaps(content.byline))
  par(text(17pt, strong(content.title)))
  if content.author != "" { par(text(12pt, content.author)) }
  if content.details != "" { par(content.details) }
  if content.link != "" { par(text(10pt, link(content.link))) }
})
#for it in content.blocks { draw.at(it.kind)(it) + parbreak() }

// The examples being taught: the fields, and each example's values by field.
// A value that is absent says nothing; null says that the field is empty there.

const NOTES = ["_page", "_near", "_not"];

const loose = (value) => `${value}`.replace(/\s+/g, "").toLowerCase();
export const matchAt = (matches, at) => matches.find(({ span }) => span[0] <= at && at < Math.max(span[1], span[0] + 1));

export class ExampleSet {
  fields = [];
  examples = [];

  load(records, page) {
    this.restore({ fields: [], examples: [] });
    for (const record of [records].flat()) {
      const example = this.addExample(record._page ?? page, record._near);
      example.wrong = Boolean(record._not);
      this.fill(example, record);
    }
  }

  snapshot() {
    return structuredClone({ fields: this.fields, examples: this.examples });
  }

  restore(snapshot) {
    Object.assign(this, structuredClone(snapshot));
  }

  addExample(page, near) {
    this.examples.push({ page, near, wrong: false, values: new Map() });
    return this.examples.at(-1);
  }

  field(name) {
    return this.fields.find((field) => field.name === name);
  }

  addField(name) {
    return this.field(name) ?? this.fields[this.fields.push({ name, many: false }) - 1];
  }

  fill(example, record) {
    for (const [name, value] of Object.entries(record)) {
      if (NOTES.includes(name)) continue;
      const field = this.addField(name);
      field.many ||= Array.isArray(value);
      example.values.set(field, value?.length === 0 ? null : value);
    }
  }

  // The example for a record that was found, which is made if there is none.
  exampleOf(match, page) {
    const first = match.places.flat()[0]?.start ?? 0;
    return this.examples.find((each) => each.page === page && isExampleOf(each, match))
      ?? this.addExample(page, Math.max(first, match.span[0]));
  }

  // A click belongs to the record around it, or else to the last example that lacks the field.
  // `alike` has the offset and value of each element that is built like the one clicked.
  assign(name, text, { page, at, matches, isSingle, alike }) {
    const field = this.addField(name);
    const here = this.examples.filter((each) => each.page === page && !each.wrong);
    const lacks = (each) => field.many || !each.values.get(field);
    const match = matches.length > 1 && matchAt(matches, at);
    let example = match ? this.exampleOf(match, page) : here.findLast(lacks);
    example ??= (isSingle && here[0]) || this.addExample(page, at);
    if (example.wrong) example.values.clear();
    if (match && !example.values.size) {
      // Another of the record's values shows the learner how far the record reaches.
      const anchor = Object.entries(match.record).find(([other, value]) => other !== name && value?.length);
      if (anchor) this.fill(example, Object.fromEntries([anchor]));
    }
    example.wrong = false;
    example.near ??= at;
    const earlier = [example.values.get(field) ?? []].flat().filter((item) => item !== text);
    example.values.set(field, field.many ? [...earlier, text] : text);
    if (match && match.record[name] && !field.many) {
      for (const other of here.filter((each) => each !== example)) correct(other, field, matches, alike);
    }
  }

  setMany(field, many) {
    field.many = many;
    for (const { values } of this.examples) {
      const items = [values.get(field) ?? []].flat();
      if (items.length) values.set(field, many ? items : items[0]);
    }
  }

  removeField(field) {
    this.fields = this.fields.filter((other) => other !== field);
    for (const { values } of this.examples) values.delete(field);
    this.examples = this.examples.filter(({ values }) => values.size);
  }

  // The examples as the server reads them, without what has no value yet.
  records() {
    const given = (field) => this.examples.some((each) => !each.wrong && each.values.get(field));
    const fields = this.fields.filter(given);
    return this.examples
      .filter(({ values }) => fields.some((field) => values.get(field)))
      .map(({ page, near, wrong, values }) => ({
        ...Object.fromEntries(fields.map((field) => [field.name, values.get(field)])),
        _page: page,
        _near: near,
        _not: wrong || undefined,
      }));
  }
}

function isExampleOf({ near, values }, match) {
  if (near != null) return Boolean(matchAt([match], near));
  return values.size && [...values].every(([{ name }, value]) => loose(match.record[name]) === loose(value));
}

// A correction in one record holds for the other examples that have such an element too.
function correct(example, field, matches, alike) {
  const match = matches.find((each) => isExampleOf(example, each));
  const own = match ? alike.filter(({ at }) => matchAt([match], at)) : [];
  if (!own.length || !example.values.get(field)) return;
  if (own.length === 1 && own[0].value) example.values.set(field, own[0].value);
  else example.values.delete(field);
}

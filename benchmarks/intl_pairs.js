// Print right and wrong answers as Node's Intl writes them, one JSON object a line. benchmarks/languages.py runs it.
// Usage: node intl_pairs.js ROUNDS TAG...
const [rounds, ...languages] = process.argv.slice(2);

let seed = 1;
function random(below) {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
}
const pick = (items) => items[random(items.length)];

const DATE_FORMATS = {
  full: { dateStyle: "full" },
  long: { dateStyle: "long" },
  medium: { dateStyle: "medium" },
  short: { dateStyle: "short" },
  digits: { year: "numeric", month: "numeric", day: "numeric" },
  "short month": { year: "numeric", month: "short", day: "numeric" },
  era: { year: "numeric", month: "long", day: "numeric", era: "short" },
  month: { year: "numeric", month: "long", calendar: "gregory" },
};
const round = () => (101 + random(899)) * 10 ** (2 + random(9));
const decimal = () => (1 + random(10 ** (2 + random(7)))) / 100;
const NUMBER_FORMATS = {
  whole: [{}, () => 1 + random(10 ** (2 + random(7)))],
  decimal: [{}, decimal],
  negative: [{}, () => -decimal()],
  "compact short": [{ notation: "compact", maximumSignificantDigits: 3 }, round],
  "compact long": [{ notation: "compact", compactDisplay: "long", maximumSignificantDigits: 3 }, round],
  percent: [{ style: "unit", unit: "percent" }, () => (1 + random(999)) / 10],
  euros: [{ style: "currency", currency: "EUR" }, decimal],
  "dollars by name": [{ style: "currency", currency: "USD", currencyDisplay: "name" }, decimal],
  km: [{ style: "unit", unit: "kilometer" }, decimal],
  kilograms: [{ style: "unit", unit: "kilogram", unitDisplay: "long" }, decimal],
};
const COUNTRIES = (
  "AR AT AU BD BE BR CA CD CG CH CL CN CO CZ DE DK DM DO EG ES ET FI FR GB GN GR GW HU ID IE IL IN IQ IR IS IT JP KE " +
  "KP KR LT LV MA ML MT MX MY NE NG NL NO NZ PE PH PK PL PT PY RO RU SA SE SI SK TH TR UA US UY VN ZA ZM"
).split(" ");

for (const language of languages) {
  const print = (sort, format, gold, right, wrong) => {
    console.log(JSON.stringify({ language, sort, format, gold, answer: right, match: true }));
    console.log(JSON.stringify({ language, sort, format, gold, answer: wrong, match: false }));
  };
  for (let turn = 0; turn < rounds; turn++) {
    for (const [name, options] of Object.entries(DATE_FORMATS)) {
      const write = new Intl.DateTimeFormat(language, { ...options, timeZone: "UTC" }).format;
      const parts = [1950 + random(80), random(12), 1 + random(28)];
      const other = [...parts];
      other[random(name === "month" ? 2 : 3)] += 1 + random(5);
      const gold = new Date(Date.UTC(...parts)).toISOString().slice(0, name === "month" ? 7 : 10);
      print("date", name, gold, write(Date.UTC(...parts)), write(Date.UTC(...other)));
    }
    for (const [name, [options, draw]] of Object.entries(NUMBER_FORMATS)) {
      const write = new Intl.NumberFormat(language, options).format;
      const value = draw();
      print("number", name, String(value), write(value), write(value * pick([2, 3, 10, 100, 1000, -1])));
    }
    const [english, local] = ["en", language].map((tag) => new Intl.DisplayNames(tag, { type: "region" }));
    const country = pick(COUNTRIES);
    const other = pick(COUNTRIES.filter((code) => code !== country));
    print("country", "English gold", english.of(country), local.of(country), local.of(other));
    print("country", "English answer", local.of(country), english.of(country), local.of(other));
  }
}

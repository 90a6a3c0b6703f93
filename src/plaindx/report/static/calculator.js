// The calculator's form: reading what was entered, and keeping the answer up to date.

// A comma is a decimal mark, unless it could as well separate thousands.
function numberOf(text, words) {
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new RangeError(filled(words.twoReadings, { whole: text.replace(",", ""), decimal: text.replace(",", ".") }));
  }
  const number = Number(text.replace(",", "."));
  if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) || !Number.isFinite(number)) throw new RangeError(words.notANumber);
  return number;
}

const isOutside = (number, bounds) => bounds && (number < bounds[0] || number > bounds[1]);

// A value and a remark. The value is a number, the place of a choice, or null for a blank or a code for missing.
// An entry that `plaindx predict` would not use is a RangeError.
function entryOf(input, field, words) {
  const text = input.value.trim().replace("−", "-");
  if (!text) return [null, ""];
  if (input.tagName === "SELECT") return [Number(text), ""];
  if (field.missing.includes(text.toLowerCase())) return [null, words.missingCode];
  const number = numberOf(text, words);
  if (field.missing.some((code) => code && Number(code) === number)) return [null, words.missingCode];
  if (isOutside(number, field.plausible)) throw new RangeError(field.implausible);
  if (field.suspect.includes(number)) throw new RangeError(words.suspect);
  return [number, isOutside(number, field.usual) ? field.unusual : ""];
}

// A value per field, or null if an entry is refused: it must not pass for a missing finding.
function valuesOf({ fields, words }, inputs) {
  const values = inputs.map((input, place) => {
    const remark = input.parentElement.querySelector(".remark");
    try {
      const [value, text] = entryOf(input, fields[place], words);
      [input.ariaInvalid, remark.textContent] = ["false", text];
      return value;
    } catch (error) {
      [input.ariaInvalid, remark.textContent] = ["true", error.message];
    }
  });
  return values.includes(undefined) ? null : values;
}

function setUpCalculator(form) {
  const data = JSON.parse(form.querySelector("script").textContent);
  const inputs = [...form.querySelectorAll("input, select")];
  const [answer, brief] = [".answer", ".brief"].map((name) => form.querySelector(name));

  function update() {
    const values = valuesOf(data, inputs);
    try {
      answer.replaceChildren(...(values ? data.targets.map((target) => answerFor(data, target, values)) : [data.words.correct]));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      answer.replaceChildren(data.words.tooLarge);
    }
    // On a phone the answer lies below the form, so its gist stays in view.
    const gist = [...answer.querySelectorAll(".gist")].map((part) => element("div", "", part.dataset.gist));
    brief.replaceChildren(...(gist.length ? gist : [answer.textContent]));
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector("button").addEventListener("click", () => {
    form.reset();
    update();
  });
  form.hidden = false;
  update();
}

document.querySelectorAll("form.calculator").forEach(setUpCalculator);

// The form that asks for a bearer token.

import { Failure, setToken } from "./api.js";
import { element } from "./dom.js";
import { failureState } from "./states.js";
import { field, form, submitButton } from "./widgets.js";

/**
 * @param {string} reason Why the last token was refused, or blank.
 * @param {() => void} onToken
 */
export function signInForm(reason, onToken) {
  const token = element("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A token has only ASCII characters.",
  });
  const submit = () => {
    setToken(token.value.trim());
    onToken();
  };
  return form(
    "sign-in card",
    submit,
    element("h1", {}, "Sign in"),
    element("p", { class: "muted" }, "You will have the same rights as an agent with this token."),
    reason && failureState(new Failure(reason)),
    field("Bearer token", token),
    submitButton("Sign in"),
    element("p", { class: "muted small" }, "It is kept in this tab until you sign out."),
  );
}

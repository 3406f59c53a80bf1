// Swagger UI goes from its first level of heading to its third.
const withHeading = (Routes, { React }) => (props) =>
  React.createElement("div", null, React.createElement("h2", { className: "routes" }, "Routes"), React.createElement(Routes, props));

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#api",
  // Otherwise it would send the document's address to an outside validator.
  validatorUrl: null,
  plugins: [() => ({ wrapComponents: { operations: withHeading } })],
});

// A file of its own, because the Content-Security-Policy allows no inline script.
const spec = await (await fetch("openapi.json")).json();

// Only the browser knows the path prefix when a proxy strips it.
spec.servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];

SwaggerUIBundle({ spec, dom_id: "#swagger-ui", validatorUrl: null, tryItOutEnabled: true });

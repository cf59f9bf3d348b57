SwaggerUIBundle({ url: "openapi.json", dom_id: "main", validatorUrl: null });

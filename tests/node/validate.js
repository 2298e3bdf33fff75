// Prints what Medplum and the R4 JSON schema find wrong with the resource in a file.
const fs = require("node:fs");
const Ajv = require("ajv");
const { indexStructureDefinitionBundle, validateResource } = require("@medplum/core");
const { readJson } = require("@medplum/definitions");

const resource = JSON.parse(fs.readFileSync(process.argv[2]));
for (const part of ["types", "resources"]) indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${part}.json`));
const faults = [];
try {
  validateResource(resource);
} catch (error) {
  faults.push(...error.outcome.issue);
}
const { definitions } = readJson("fhir/r4/fhir.schema.json");
const resources = [resource, ...(resource.entry ?? []).map((entry) => entry.resource)];
definitions.ResourceList = definitions.Resource = {}; // each entry is checked against its own type
const ajv = new Ajv({ validateSchema: false, strict: false, logger: false }).addSchema({ definitions }, "r4");
for (const each of resources) {
  if (!ajv.validate(`r4#/definitions/${each.resourceType}`, each)) faults.push(...ajv.errors);
}
console.log(JSON.stringify(faults));

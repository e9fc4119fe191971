import { defineConfig } from '@hey-api/openapi-ts';

export default defineConfig({
  input: `${process.env.NATURALI_BASE_URL}/v1/openapi.json`,
  output: 'client',
  plugins: [
    {
      name: '@hey-api/sdk',
      operations: {
        strategy: 'single',
        containerName: 'Naturali',
        nesting: (operation) => [operation.tags![0], operation.operationId!],
      },
    },
  ],
});

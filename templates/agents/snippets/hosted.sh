curl "$NATURALI_PROJECT_URL/agents/$NATURALI_AGENT/generate?wait=true" \
  -H "Authorization: Bearer $NATURALI_TOKEN" -H "Content-Type: application/json" \
  -d '{"end_user": "ana", "messages": [{"role": "user", "content": "What can you help me with?"}]}'

curl "$NATURALI_PROJECT_URL/turns" \
  -H "Authorization: Bearer $NATURALI_TOKEN" -H "Content-Type: application/json" \
  -d '{"agent_id": "'"$NATURALI_AGENT"'", "end_user": "ana", "messages": [{"role": "user", "content": "What can you help me with?"}]}'

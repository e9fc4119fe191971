"""The review queue: held actions, proposed rules, and the rules that rejections become."""

export default function labellingView() {
  return { page: [] };
}

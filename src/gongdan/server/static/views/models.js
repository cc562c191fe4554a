export default function modelsView() {
  return { page: [] };
}

export default function hotspotsView() {
  return { page: [] };
}
